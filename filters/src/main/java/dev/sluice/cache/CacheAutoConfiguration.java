package dev.sluice.cache;

import dev.sluice.admin.AdminResource;
import dev.sluice.config.LiveRoutes;
import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.filter.FilterKit;
import dev.sluice.redis.RedisConnector;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class CacheAutoConfiguration {
  @Bean
  LocalTier sluiceLocalCache(Time time) {
    return new LocalTier(time);
  }

  @Bean
  SharedTier sluiceSharedTier(
      SluiceProperties properties, RedisConnector redis, LocalTier local, Time time) {
    return properties.usesRedis()
        ? new RedisSharedTier(
            redis.at("sluice.cache.redis-url", properties.cache().redisUrl()), local, time)
        : new SharedTier.None();
  }

  @Bean
  SharedCacheGatewayFilterFactory sluiceSharedCache(
      LocalTier local, SharedTier shared, FilterKit kit) {
    return new SharedCacheGatewayFilterFactory(local, shared, kit);
  }

  @Bean
  AdminResource sluiceCacheAdmin(LocalTier local, SharedTier shared, LiveRoutes routes) {
    return new CacheAdmin(local, shared, routes);
  }
}
