package dev.sluice.consumer;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.key.ApiKeys;
import dev.sluice.internal.key.ConsumerDirectory;
import dev.sluice.internal.key.Secret;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class ConsumerAutoConfiguration {
  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

  @Bean
  ConsumerStore sluiceConsumerStore(CoreProperties properties, RedisConnector redis, Time time) {
    return properties.usesRedis()
        ? new RedisConsumerStore(redis.shared())
        : new MemoryConsumerStore(time, HEAP_BYTES / 10);
  }

  @Bean
  ConsumerCache sluiceConsumerCache(Time time) {
    return new ConsumerCache(time, HEAP_BYTES / 8);
  }

  @Bean
  ChangeFollower sluiceConsumerFollower(ConsumerStore store, ConsumerCache cache, Time time) {
    return new ChangeFollower(store, cache, time);
  }

  @Bean
  ConsumerDirectory sluiceConsumerDirectory(
      ConsumerStore store, ConsumerCache cache, ChangeFollower follower, Time time) {
    return new CachingDirectory(store, cache, follower, time);
  }

  @Bean
  AdminResource sluiceConsumerAdmin(
      ConsumerStore store, ChangeFollower follower, ApiKeys apiKeys, Secret secret, Time time) {
    return new ConsumerAdmin(new Consumers(store, follower, time), apiKeys, secret);
  }
}
