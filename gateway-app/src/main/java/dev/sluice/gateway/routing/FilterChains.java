package dev.sluice.gateway.routing;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.gateway.client.DirectResponse;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.Mode;
import dev.sluice.internal.http.Requests;
import dev.sluice.internal.transport.Endpoint;
import dev.sluice.internal.upstream.UpstreamCall;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.springframework.cloud.gateway.filter.AdaptCachedBodyGlobalFilter;
import org.springframework.cloud.gateway.filter.ForwardPathFilter;
import org.springframework.cloud.gateway.filter.ForwardRoutingFilter;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.LoadBalancerServiceInstanceCookieFilter;
import org.springframework.cloud.gateway.filter.OrderedGatewayFilter;
import org.springframework.cloud.gateway.filter.ReactiveLoadBalancerClientFilter;
import org.springframework.cloud.gateway.filter.RemoveCachedBodyFilter;
import org.springframework.cloud.gateway.filter.RouteToRequestUrlFilter;
import org.springframework.cloud.gateway.filter.factory.RedirectToGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.RequestRateLimiterGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.SetStatusGatewayFilterFactory;
import org.springframework.cloud.gateway.handler.FilteringWebHandler;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.DecoratingProxy;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Gives each route its chain of filters, without those of Gateway's global filters that could not
 * act on it. Each would cost every request a subscription.
 */
@Component
final class FilterChains extends FilteringWebHandler {
  private static final int URL_ORDER = RouteToRequestUrlFilter.ROUTE_TO_URL_FILTER_ORDER;

  private static final Set<Class<?>> FOR_OTHER_SCHEMES =
      Set.of(
          RouteToRequestUrlFilter.class,
          ReactiveLoadBalancerClientFilter.class,
          LoadBalancerServiceInstanceCookieFilter.class,
          ForwardPathFilter.class,
          ForwardRoutingFilter.class);
  private static final Set<Class<?>> FOR_STOCK_FILTERS =
      Set.of(AdaptCachedBodyGlobalFilter.class, RemoveCachedBodyFilter.class);

  /** Their filters set a status that has no name, such as 432, only on WebFlux's own response. */
  private static final Set<Class<?>> SETTING_STATUS =
      Set.of(
          SetStatusGatewayFilterFactory.class,
          RedirectToGatewayFilterFactory.class,
          RequestRateLimiterGatewayFilterFactory.class);

  /** The global filters of these packages prepare or make the call to the upstream. */
  private static final List<String> FORWARDING_PACKAGES =
      List.of("org.springframework.cloud.gateway", UpstreamCall.class.getPackageName());

  /** By identity: a route's own hash code is computed from all its parts, every time. */
  private final LoadingCache<Route, List<GatewayFilter>> chains =
      Caches.newBuilder().weakKeys().build(this::chainOf);

  private final boolean deciding;

  FilterChains(List<GlobalFilter> globalFilters, SluiceProperties properties) {
    super(
        properties.mode() == Mode.DECIDE
            ? globalFilters.stream().filter(filter -> !servesForwarding(filter)).toList()
            : globalFilters,
        false);
    this.deciding = properties.mode() == Mode.DECIDE;
  }

  private static boolean servesForwarding(GlobalFilter filter) {
    return FORWARDING_PACKAGES.stream().anyMatch(filter.getClass().getName()::startsWith);
  }

  Mono<Void> handle(Route route, ServerWebExchange exchange) {
    exchange.getAttributes().put(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR, route);
    return handle(exchange);
  }

  @Override
  protected List<GatewayFilter> getCombinedFilters(Route route) {
    return chains.get(route);
  }

  private List<GatewayFilter> chainOf(Route route) {
    List<GatewayFilter> chain = new ArrayList<>(getAllFilters(route));
    if (route.getFilters().stream().allMatch(SluiceFilterFactory::isOurs)) {
      chain.removeIf(filter -> FOR_STOCK_FILTERS.contains(classOf(filter)));
    }
    if (!deciding
        && Endpoint.of(route.getUri()) != null
        && route.getFilters().stream().noneMatch(FilterChains::maySetUrl)) {
      chain.removeIf(filter -> FOR_OTHER_SCHEMES.contains(classOf(filter)));
      chain.add(new OrderedGatewayFilter(urlFilter(route.getUri()), URL_ORDER));
      AnnotationAwareOrderComparator.sort(chain);
    }
    if (route.getFilters().stream().anyMatch(FilterChains::setsStatus)) {
      chain.add(0, (exchange, rest) -> rest.filter(DirectResponse.leaveToWebFlux(exchange)));
    }
    return List.copyOf(chain);
  }

  private static boolean setsStatus(GatewayFilter filter) {
    return SETTING_STATUS.contains(SluiceFilterFactory.unwrap(filter).getClass().getNestHost());
  }

  private static boolean maySetUrl(GatewayFilter filter) {
    return !(filter instanceof Ordered ordered) || ordered.getOrder() >= URL_ORDER;
  }

  private static Class<?> classOf(GatewayFilter filter) {
    return SluiceFilterFactory.unwrap(filter) instanceof DecoratingProxy global
        ? global.getDecoratedClass()
        : filter.getClass();
  }

  /** What RouteToRequestUrlFilter does, without taking the query apart. */
  private static GatewayFilter urlFilter(URI routeUri) {
    URI origin = URI.create(routeUri.getScheme() + "://" + routeUri.getRawAuthority());
    return (exchange, chain) -> {
      String target = Requests.targetOf(exchange.getRequest().getURI());
      String absolute = target.startsWith("/") ? target : "/" + target;
      // Resolving spares parsing the host again, but would take "//a" for another.
      URI url =
          absolute.startsWith("//") ? URI.create(origin + absolute) : origin.resolve(absolute);
      exchange.getAttributes().put(GATEWAY_REQUEST_URL_ATTR, url);
      return chain.filter(exchange);
    };
  }
}
