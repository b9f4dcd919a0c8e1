package dev.sluice.gateway.routing;

import dev.sluice.internal.config.FilterOrder;
import dev.sluice.internal.config.RouteUris;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.filter.factory.GatewayFilterFactory;
import org.springframework.cloud.gateway.handler.predicate.RoutePredicateFactory;
import org.springframework.cloud.gateway.route.CachingRouteLocator;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.cloud.gateway.route.RouteDefinitionLocator;
import org.springframework.cloud.gateway.route.RouteDefinitionRouteLocator;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Primary;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.handler.SimpleUrlHandlerMapping;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Mono;

/**
 * Builds the routes in the order of {@link FilterOrder#filtersOf}. Gateway would interleave the
 * default filters.
 */
@Configuration(proxyBeanMethods = false)
class Routing {
  private static final Logger log = LoggerFactory.getLogger(Routing.class);

  /** The name makes Gateway's own bean stand back. */
  @Bean
  @Primary
  CachingRouteLocator cachedCompositeRouteLocator(
      GatewayProperties gateway,
      RouteDefinitionLocator definitions,
      ObjectProvider<RoutePredicateFactory> predicates,
      ObjectProvider<GatewayFilterFactory> filters,
      ConfigurationService binder,
      FilterOrder order,
      RouteUris uris) {
    if (gateway.getRoutes().isEmpty()) {
      log.warn(
          "There are no routes. Put them in config/application.yml, under {}.routes.",
          GatewayProperties.PREFIX);
    }
    RouteDefinitionLocator merged =
        () ->
            definitions
                .getRouteDefinitions()
                .map(route -> completed(route, gateway.getDefaultFilters(), order, uris));
    return new CachingRouteLocator(
        new RouteDefinitionRouteLocator(
            merged,
            predicates.stream().toList(),
            filters.stream().toList(),
            new GatewayProperties(),
            binder));
  }

  /**
   * Gateway adds the global CORS rules to this mapping, so that a preflight is answered even if no
   * route takes OPTIONS. Other applications have one for their static resources.
   */
  @Bean
  @Primary
  @ConditionalOnProperty(GatewayProperties.PREFIX + ".globalcors.add-to-simple-url-handler-mapping")
  SimpleUrlHandlerMapping simpleUrlHandlerMapping() {
    WebHandler notFound = exchange -> Mono.error(new ResponseStatusException(HttpStatus.NOT_FOUND));
    return new SimpleUrlHandlerMapping(Map.of("/**", notFound), Ordered.LOWEST_PRECEDENCE);
  }

  private static RouteDefinition completed(
      RouteDefinition route, List<FilterDefinition> defaults, FilterOrder order, RouteUris uris) {
    RouteDefinition copy = new RouteDefinition();
    BeanUtils.copyProperties(route, copy);
    copy.setUri(uris.of(route));
    copy.setFilters(order.filtersOf(route, defaults));
    return copy;
  }
}
