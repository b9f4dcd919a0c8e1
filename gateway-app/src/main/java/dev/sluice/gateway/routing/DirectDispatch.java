package dev.sluice.gateway.routing;

import dev.sluice.core.internal.async.Monos;
import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.webflux.autoconfigure.WebHttpHandlerBuilderCustomizer;
import org.springframework.stereotype.Component;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.WebHandler;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Mono;

/**
 * The last web filter. It hands a request that has a route straight to that route's filters, which
 * spares it a dozen operators in Spring's {@code DispatcherHandler}. Other requests go on there.
 */
@Component
@ConditionalOnProperty(name = "sluice.mode", havingValue = "proxy", matchIfMissing = true)
final class DirectDispatch implements WebHttpHandlerBuilderCustomizer {
  private final RouteLookup routes;
  private final FilterChains chains;
  private final boolean routesComeFirst;

  DirectDispatch(RouteLookup routes, FilterChains chains, List<AbstractHandlerMapping> mappings) {
    this.routes = routes;
    this.chains = chains;
    this.routesComeFirst = routes.comesFirstAmong(mappings);
  }

  @Override
  public void customize(WebHttpHandlerBuilder builder) {
    if (routesComeFirst) {
      builder.filter(this::dispatch);
    }
  }

  private Mono<Void> dispatch(ServerWebExchange exchange, WebFilterChain dispatcher) {
    if (CorsUtils.isPreFlightRequest(exchange.getRequest())) {
      return dispatcher.filter(exchange);
    }
    if (routes.needsOnlyLookup()) {
      return Monos.flatMapInline(
          routes.lookupRoute(exchange),
          route -> chains.handle(route, exchange),
          () -> dispatcher.filter(exchange));
    }
    return Monos.flatMapInline(
        routes.getHandler(exchange),
        handler -> ((WebHandler) handler).handle(exchange),
        () -> dispatcher.filter(exchange));
  }
}
