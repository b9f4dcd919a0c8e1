package dev.sluice.gateway;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.gateway.warmup.NotInWarmUp;
import dev.sluice.internal.transport.Destination;
import java.util.List;
import java.util.Map;
import org.springframework.cloud.client.discovery.simple.InstanceProperties;
import org.springframework.cloud.client.discovery.simple.SimpleDiscoveryProperties;
import org.springframework.cloud.client.discovery.simple.reactive.SimpleReactiveDiscoveryProperties;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;
import org.springframework.util.StringUtils;

/** The instances that the configuration lists for the services of {@code lb://} routes. */
@Component
@NotInWarmUp
final class ServiceRegistry {
  private static final String PREFIX = "spring.cloud.discovery.client.simple";
  static final String INSTANCES = PREFIX + ".instances";

  private final SimpleReactiveDiscoveryProperties inUse;

  ServiceRegistry(
      SimpleReactiveDiscoveryProperties inUse, GatewayProperties gateway, Environment environment) {
    this.inUse = inUse;
    prepare(gateway, environment).run();
  }

  /** Throws {@link ConfigurationException}, or returns what puts the instances into effect. */
  Runnable prepare(GatewayProperties gateway, Environment environment) {
    SimpleDiscoveryProperties listed =
        FoldedListHandler.binderOf(environment)
            .bindOrCreate(PREFIX, SimpleDiscoveryProperties.class);
    listed.afterPropertiesSet();
    Map<String, List<InstanceProperties>> instances = listed.getInstances();
    instances.forEach(ServiceRegistry::checkInstances);
    for (RouteDefinition route : gateway.getRoutes()) {
      if (route.getUri() != null
          && Destination.of(route.getUri()) instanceof Destination.Service service
          && instances.getOrDefault(service.name(), List.of()).isEmpty()) {
        throw new ConfigurationException(
            "Route '%s': the service '%s' has no instances. List them under %s.%s. %s"
                .formatted(
                    route.getId(),
                    service.name(),
                    INSTANCES,
                    service.name(),
                    Spelling.advice(service.name(), instances.keySet()))
                .strip());
      }
    }
    return () -> inUse.setInstances(instances);
  }

  private static void checkInstances(String service, List<InstanceProperties> instances) {
    if (instances.stream().anyMatch(instance -> !StringUtils.hasText(instance.getHost()))) {
      throw new ConfigurationException(
          "%s.%s: each instance needs a uri such as http://10.0.0.7:8080."
              .formatted(INSTANCES, service));
    }
  }
}
