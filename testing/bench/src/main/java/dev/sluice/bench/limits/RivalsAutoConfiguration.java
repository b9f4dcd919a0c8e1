package dev.sluice.bench.limits;

import dev.sluice.bench.harness.Gateway;
import dev.sluice.bench.tools.Traffic;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.cloud.gateway.config.GatewayAutoConfiguration;
import org.springframework.cloud.gateway.filter.ratelimit.Bucket4jRateLimiter;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/**
 * The beans that Sluice's rivals need and the service does not ship. They run inside the gateway
 * under test, where {@link Gateway} puts this module's jar on the class path.
 */
@AutoConfiguration(before = GatewayAutoConfiguration.class)
@ConditionalOnProperty("spring.data.redis.host") // The warm-up's gateway has no Redis.
final class RivalsAutoConfiguration {
  @Bean
  KeyResolver userHeader() {
    return exchange ->
        Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst(Traffic.USER_HEADER));
  }

  @Bean
  Bucket4jBuckets buckets(
      @Value("redis://${spring.data.redis.host}:${spring.data.redis.port}") String redisUrl) {
    return new Bucket4jBuckets(redisUrl);
  }

  /** Only for routes that name it, so that the stock limiter stays the default. */
  @Bean(defaultCandidate = false)
  Bucket4jRateLimiter bucket4j(Bucket4jBuckets buckets, ConfigurationService configuration) {
    return new Bucket4jRateLimiter(buckets.manager(), configuration);
  }
}
