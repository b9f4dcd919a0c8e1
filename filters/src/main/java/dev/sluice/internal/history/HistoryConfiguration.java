package dev.sluice.internal.history;

import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.internal.activity.Activity;
import dev.sluice.internal.admin.AdminResource;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.context.annotation.Bean;

/** For an application that times its requests as {@code sluice.requests}, as the service does. */
public class HistoryConfiguration {
  @Bean
  HistoryStore historyStore(CoreProperties properties, RedisConnector redis) {
    return properties.usesRedis()
        ? new RedisHistoryStore(
            redis.at("sluice.rate-limit.redis-url", properties.rateLimit().redisUrl()))
        : new MemoryHistoryStore();
  }

  @Bean
  HistoryRecorder historyRecorder(
      HistoryStore store, MeterRegistry registry, Activity activity, Time time) {
    return new HistoryRecorder(
        store, new TrafficMeters(registry, activity::refusedByRoute)::takeByRoute, time);
  }

  @Bean
  AdminResource historyAdmin(HistoryStore store, Time time) {
    return new HistoryAdmin(store, time);
  }
}
