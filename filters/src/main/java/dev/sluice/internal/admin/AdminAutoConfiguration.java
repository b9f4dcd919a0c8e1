package dev.sluice.internal.admin;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.internal.config.FilterOrder;
import dev.sluice.internal.config.SluiceProperties;
import java.io.IOException;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.route.RouteDefinitionLocator;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

@AutoConfiguration
@ConditionalOnSluiceEnabled
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
class AdminAutoConfiguration {
  @Bean
  @ConditionalOnAvailableEndpoint
  AdminEndpoint sluiceAdminEndpoint(List<AdminResource> resources) {
    return new AdminEndpoint(resources);
  }

  @Bean
  AdminResource sluiceRoutesAdmin(
      RouteCatalog catalog,
      ObjectProvider<RouteDefinitionLocator> definitions,
      ObjectProvider<GatewayProperties> gateway,
      ObjectProvider<FilterOrder> order,
      SluiceProperties properties) {
    return new RoutesAdmin(
        catalog,
        Mono.fromSupplier(definitions::getIfAvailable)
            .flatMapMany(RouteDefinitionLocator::getRouteDefinitions),
        route -> order.getObject().filtersOf(route, gateway.getObject().getDefaultFilters()),
        properties.mode() == SluiceProperties.Mode.PROXY);
  }

  @Bean
  AdminResource sluiceOpenApi() throws IOException {
    return new OpenApiAdmin();
  }

  @Bean
  FleetAdmin sluiceFleetAdmin(RedisConnector connector, CoreProperties properties) {
    return new FleetAdmin(properties, connector);
  }
}
