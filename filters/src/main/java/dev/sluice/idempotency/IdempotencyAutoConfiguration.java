package dev.sluice.idempotency;

import dev.sluice.config.SluiceProperties;
import dev.sluice.filter.FilterKit;
import dev.sluice.redis.RedisConnector;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class IdempotencyAutoConfiguration {
  @Bean
  IdempotencyGatewayFilterFactory sluiceIdempotency(
      SluiceProperties properties, RedisConnector redis, FilterKit kit) {
    RecordStore store =
        properties.usesRedis()
            ? new RedisRecordStore(redis.shared())
            : new MemoryRecordStore(kit.time());
    return new IdempotencyGatewayFilterFactory(store, kit);
  }
}
