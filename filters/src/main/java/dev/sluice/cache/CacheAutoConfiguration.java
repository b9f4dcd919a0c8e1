package dev.sluice.cache;

import dev.sluice.config.SluiceProperties;
import dev.sluice.filter.FilterKit;
import dev.sluice.redis.RedisConnector;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class CacheAutoConfiguration {
  @Bean
  SharedCacheGatewayFilterFactory sluiceSharedCache(
      SluiceProperties properties, RedisConnector redis, FilterKit kit) {
    LocalTier local = new LocalTier(kit.time());
    SharedTier shared =
        properties.usesRedis()
            ? new RedisSharedTier(
                redis.at("sluice.cache.redis-url", properties.cache().redisUrl()),
                local,
                kit.time())
            : new SharedTier.None();
    return new SharedCacheGatewayFilterFactory(local, shared, kit);
  }
}
