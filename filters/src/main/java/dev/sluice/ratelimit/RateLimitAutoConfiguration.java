package dev.sluice.ratelimit;

import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.key.KeySources;
import dev.sluice.redis.RedisConnector;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class RateLimitAutoConfiguration {
  @Bean
  Limiter sluiceLimiter(SluiceProperties properties, RedisConnector redis, Time time) {
    LimitStore store =
        switch (properties.store()) {
          case MEMORY -> new MemoryLimitStore(time);
          case REDIS ->
              new RedisLimitStore(
                  redis.at("sluice.rate-limit.redis-url", properties.rateLimit().redisUrl()));
        };
    return new Limiter(store, time, properties.redis().timeout());
  }

  @Bean
  RateLimitGatewayFilterFactory sluiceRateLimit(
      Limiter limiter,
      KeySources keys,
      SluiceProperties properties,
      ObjectProvider<MeterRegistry> registry,
      Time time) {
    return new RateLimitGatewayFilterFactory(
        limiter, keys, properties, registry.getIfAvailable(() -> Metrics.globalRegistry), time);
  }
}
