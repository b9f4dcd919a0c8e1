package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.internal.config.SluiceProperties.Mode;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.factory.GatewayFilterFactory;
import org.springframework.cloud.gateway.handler.predicate.RoutePredicateFactory;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

@AutoConfiguration
@ConditionalOnSluiceEnabled
@EnableConfigurationProperties(SluiceProperties.class)
class ConfigAutoConfiguration {
  @Bean
  static SettingsCheck sluiceSettingsCheck() {
    return new SettingsCheck();
  }

  @Bean
  LiveRoutes sluiceLiveRoutes() {
    return new LiveRoutes();
  }

  /** Gateway's beans are missing where it is switched off, and then there are no routes. */
  @Bean
  @Lazy
  RouteFactories sluiceRouteFactories(
      List<GatewayFilterFactory<?>> filters,
      List<RoutePredicateFactory<?>> predicates,
      ConfigurationService binder,
      Optional<DedicatedGateway> dedicated) {
    return new RouteFactories(filters, predicates, binder, dedicated.isPresent());
  }

  @Bean
  RouteUris sluiceRouteUris(Optional<DedicatedGateway> dedicated, SluiceProperties properties) {
    return new RouteUris(dedicated.isPresent(), properties.mode());
  }

  @Bean
  @Lazy
  FilterOrder sluiceFilterOrder(
      RouteFactories factories, RouteUris uris, Optional<DedicatedGateway> dedicated) {
    return new FilterOrder(factories, uris, dedicated.isPresent());
  }

  @Bean
  @Lazy
  RouteCheck sluiceRouteCheck(
      RouteFactories factories,
      FilterOrder order,
      RouteUris uris,
      Optional<DedicatedGateway> dedicated,
      SluiceProperties properties) {
    return new RouteCheck(factories, order, uris, dedicated.isPresent(), properties.mode());
  }

  @Bean
  @ConditionalOnMissingBean(DedicatedGateway.class)
  InitializingBean sluiceModeCheck(SluiceProperties properties) {
    return () -> {
      if (properties.mode() != Mode.PROXY) {
        throw new ConfigurationException(
            "sluice.mode: only the Sluice service can decide for another proxy. The library has no"
                + " such mode.");
      }
    };
  }

  @Bean
  SmartInitializingSingleton sluiceRouteCheckAtStart(
      ObjectProvider<RouteCheck> check, ObjectProvider<GatewayProperties> gateway) {
    return () -> gateway.ifAvailable(routes -> check.getObject().check(routes));
  }

  /** Routes that are written in Java exist only once Gateway has built them. */
  @Bean
  @ConditionalOnMissingBean(DedicatedGateway.class)
  ApplicationListener<ApplicationStartedEvent> sluiceBuiltRouteCheck(
      ObjectProvider<RouteCheck> check,
      LiveRoutes routes,
      ObjectProvider<GatewayProperties> gateway) {
    return started ->
        gateway.ifAvailable(defined -> check.getObject().checkBuilt(routes.all(), defined));
  }
}
