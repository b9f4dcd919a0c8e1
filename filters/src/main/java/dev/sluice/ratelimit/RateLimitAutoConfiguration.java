package dev.sluice.ratelimit;

import dev.sluice.admin.AdminResource;
import dev.sluice.config.LiveRoutes;
import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.filter.FilterKit;
import dev.sluice.redis.RedisConnector;
import dev.sluice.usage.Leaderboard;
import dev.sluice.usage.Quota;
import java.time.ZoneOffset;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class RateLimitAutoConfiguration {
  @Bean
  LimitStore sluiceLimitStore(SluiceProperties properties, RedisConnector redis, Time time) {
    return switch (properties.store()) {
      case MEMORY -> new MemoryLimitStore(time);
      case REDIS ->
          new RedisLimitStore(
              redis.at("sluice.rate-limit.redis-url", properties.rateLimit().redisUrl()), time);
    };
  }

  @Bean
  Limiter sluiceLimiter(LimitStore store, SluiceProperties properties, Time time) {
    return new Limiter(store, time, properties.redis().timeout());
  }

  @Bean
  Quota.Reader sluiceQuotas(Limiter limiter, Time time) {
    return limits -> new LimiterQuota(Limit.parseAll(limits, ZoneOffset.UTC), limiter, time);
  }

  @Bean
  RateLimitGatewayFilterFactory sluiceRateLimit(
      Limiter limiter,
      Overrides overrides,
      Leaderboard board,
      FilterKit kit,
      SluiceProperties properties) {
    return new RateLimitGatewayFilterFactory(limiter, overrides, board, kit, properties);
  }

  /** They stay in the shared Redis, since that of the counts may evict. */
  @Bean
  Overrides sluiceOverrides(
      SluiceProperties properties, RedisConnector redis, Limiter limiter, Time time) {
    OverrideStore store =
        properties.usesRedis()
            ? new RedisOverrideStore(redis.shared())
            : new MemoryOverrideStore(time);
    return new Overrides(store, limiter::forget, time);
  }

  @Bean
  AdminResource sluiceLimitsAdmin(
      LimitStore store, Overrides overrides, LiveRoutes routes, Time time) {
    return new LimitsAdmin(store, overrides, routes, time);
  }

  @Bean
  AdminResource sluiceOverridesAdmin(
      Overrides overrides, Leaderboard board, LiveRoutes routes, Time time) {
    return new OverridesAdmin(overrides, board, routes, time);
  }

  @Bean
  AdminResource sluiceDecisionsAdmin(LiveRoutes routes, FilterKit kit) {
    return new DecisionsAdmin(routes, kit.registry());
  }
}
