package dev.sluice.auth;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.config.DedicatedGateway;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.key.ApiKeys;
import dev.sluice.internal.key.ConsumerDirectory;
import dev.sluice.internal.key.UserPlans;
import dev.sluice.internal.usage.UsageRecorder;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class AuthAutoConfiguration {
  private static final String BOOT_RESOURCE_SERVER =
      "org.springframework.boot.security.oauth2.server.resource.";

  @Bean
  UserPlans sluiceUserPlans(ApiKeys apiKeys, ConsumerDirectory consumers) {
    return user -> {
      consumers.follow();
      return consumers
          .byId(user)
          .map(account -> account.user().plan())
          .filter(plan -> !plan.isEmpty())
          .switchIfEmpty(Mono.defer(() -> Mono.justOrEmpty(apiKeys.planOf(user))));
    };
  }

  /**
   * Makes Boot's decoder a prototype, so that {@link RefreshingJwtDecoder} can get a new one with
   * all of Boot's settings and customizers. An application's own decoder is left as it is.
   */
  @Bean
  static BeanFactoryPostProcessor sluiceRenewableJwtDecoder() {
    return beans ->
        Arrays.stream(beans.getBeanNamesForType(ReactiveJwtDecoder.class, true, false))
            .filter(beans::containsBeanDefinition)
            .map(beans::getBeanDefinition)
            .filter(
                bean -> String.valueOf(bean.getFactoryBeanName()).startsWith(BOOT_RESOURCE_SERVER))
            .forEach(bean -> bean.setScope(BeanDefinition.SCOPE_PROTOTYPE));
  }

  @Bean
  AuthenticateGatewayFilterFactory sluiceAuthenticate(
      ApiKeys apiKeys,
      ConsumerDirectory consumers,
      ObjectProvider<ReactiveJwtDecoder> decoders,
      SluiceProperties properties,
      Environment environment,
      Optional<DedicatedGateway> service,
      UsageRecorder usage,
      FilterSupport support) {
    JwtSettings jwt = JwtSettings.read(environment, properties.jwt().anyAudience());
    if (service.isPresent()) {
      jwt.requireAudiences(); // In a library, only a route with Authenticate needs them.
    }
    return new AuthenticateGatewayFilterFactory(
        new CredentialVerifier(
            apiKeys,
            consumers,
            jwtVerifier(decoders, jwt, support.time()),
            support.keys().addresses()),
        jwt,
        usage,
        support);
  }

  private static @Nullable JwtVerifier jwtVerifier(
      ObjectProvider<ReactiveJwtDecoder> decoders, JwtSettings settings, Time time) {
    ReactiveJwtDecoder first = decoders.getIfUnique();
    if (first == null) {
      return null;
    }
    Mono<ReactiveJwtDecoder> later =
        Mono.<ReactiveJwtDecoder>fromSupplier(decoders::getObject)
            .subscribeOn(Schedulers.boundedElastic());
    return new JwtVerifier(new RefreshingJwtDecoder(first, later, time), settings, time);
  }
}
