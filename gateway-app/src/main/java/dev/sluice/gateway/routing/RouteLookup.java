package dev.sluice.gateway.routing;

import dev.sluice.internal.config.LiveRoutes;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.config.GlobalCorsProperties;
import org.springframework.cloud.gateway.handler.FilteringWebHandler;
import org.springframework.cloud.gateway.handler.RoutePredicateHandlerMapping;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.reactive.accept.ApiVersionStrategy;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.reactive.result.method.AbstractHandlerMethodMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Finds a request's route in a {@link RouteTable}, where Gateway would test every route. */
@Component
final class RouteLookup extends RoutePredicateHandlerMapping {
  /** The exchange's attribute for the table that its route came from. */
  static final String TABLE_ATTRIBUTE = RouteTable.class.getName();

  private final RouteLocator locator;
  private final boolean isObserved;
  private volatile @Nullable RouteTable table;
  private volatile @Nullable RouteCors corsRules;

  RouteLookup(
      FilteringWebHandler handler,
      RouteLocator locator,
      LiveRoutes routes,
      GlobalCorsProperties cors,
      Environment environment,
      ObjectProvider<ApiVersionStrategy> versions) {
    super(handler, locator, cors, environment);
    this.locator = locator;
    this.isObserved =
        environment.getProperty(
            GatewayProperties.PREFIX + ".observability.enabled", Boolean.class, true);
    routes.onChange(() -> update(routes.all(), cors.getCorsConfigurations()));
    versions.ifAvailable(this::setApiVersionStrategy);
  }

  private void update(List<Route> routes, Map<String, CorsConfiguration> globalCors) {
    RouteCors cors = new RouteCors(routes, globalCors);
    if (cors.anyRouteHasRules()) {
      setCorsConfigurationSource(cors);
    } else {
      setCorsConfigurations(globalCors); // With none, requests are spared the check.
    }
    corsRules = cors.anyRouteHasRules() || !globalCors.isEmpty() ? cors : null;
    table = new RouteTable(routes);
  }

  /** Whether {@link #getHandler} has no CORS rules, API versions or observations to attend to. */
  boolean needsOnlyLookup() {
    return table != null && corsRules == null && getApiVersionStrategy() == null && !isObserved;
  }

  /** For an exchange that has its route. */
  @Nullable CorsConfiguration corsRulesOf(ServerWebExchange exchange) {
    RouteCors current = corsRules;
    return current == null ? null : current.getCorsConfiguration(exchange);
  }

  /** Endpoints on the main port, such as /livez, take precedence over routes. */
  boolean comesFirstAmong(List<AbstractHandlerMapping> mappings) {
    return mappings.stream()
        .filter(mapping -> !mapping.equals(this) && mapping.getOrder() <= getOrder())
        .allMatch(
            mapping ->
                mapping instanceof AbstractHandlerMethodMapping<?> methods
                    && methods.getHandlerMethods().isEmpty());
  }

  @Override
  protected Mono<Route> lookupRoute(ServerWebExchange exchange) {
    RouteTable current = table;
    // The port opens a moment before the first routes are announced.
    return current == null
        ? locator.getRoutes().collectList().flatMap(all -> lookUp(new RouteTable(all), exchange))
        : lookUp(current, exchange);
  }

  private static Mono<Route> lookUp(RouteTable table, ServerWebExchange exchange) {
    exchange.getAttributes().put(TABLE_ATTRIBUTE, table);
    return RouteTable.firstMatch(
        table.candidatesFor(SlashBlindPathPredicate.pathOf(exchange), exchange), exchange);
  }
}
