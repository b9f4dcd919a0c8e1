package dev.sluice.ratelimit;

import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.filter.FilterKit;
import dev.sluice.redis.RedisConnector;
import dev.sluice.usage.Quota;
import java.time.ZoneOffset;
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
                  redis.at("sluice.rate-limit.redis-url", properties.rateLimit().redisUrl()), time);
        };
    return new Limiter(store, time, properties.redis().timeout());
  }

  @Bean
  Quota.Reader sluiceQuotas(Limiter limiter, Time time) {
    return limits -> new LimiterQuota(Limit.parseAll(limits, ZoneOffset.UTC), limiter, time);
  }

  @Bean
  RateLimitGatewayFilterFactory sluiceRateLimit(
      Limiter limiter, FilterKit kit, SluiceProperties properties) {
    return new RateLimitGatewayFilterFactory(limiter, kit, properties);
  }
}
