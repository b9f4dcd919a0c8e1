package dev.sluice.bench;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.cloud.gateway.config.GatewayAutoConfiguration;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/**
 * The beans that Sluice's rivals need and the service does not ship. This class alone runs inside
 * the gateway under test, where {@link Gateway} puts this module's jar on the class path.
 */
@AutoConfiguration(before = GatewayAutoConfiguration.class)
final class RivalsAutoConfiguration {
  @Bean
  KeyResolver userHeader() {
    return exchange ->
        Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst(Traffic.USER_HEADER));
  }
}
