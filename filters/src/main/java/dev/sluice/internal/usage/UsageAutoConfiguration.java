package dev.sluice.internal.usage;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.internal.admin.AdminResource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import java.time.Duration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class UsageAutoConfiguration {
  private static final long TENTH_OF_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 10;
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

  @Bean
  UsageStore sluiceUsageStore(CoreProperties properties, RedisConnector redis, Time time) {
    return properties.usesRedis()
        ? new RedisUsageStore(redis.shared())
        : new MemoryUsageStore(time, TENTH_OF_HEAP_BYTES);
  }

  @Bean
  UsageWriter sluiceUsageWriter(
      UsageStore store, ObjectProvider<MeterRegistry> registry, Time time) {
    MeterRegistry meters = registry.getIfAvailable(() -> Metrics.globalRegistry);
    return new UsageWriter(store, TENTH_OF_HEAP_BYTES, STOP_TIMEOUT, meters, time);
  }

  @Bean
  UsageRecorder sluiceUsageRecorder(UsageWriter writer, Time time) {
    return new UsageRecorder(writer, time);
  }

  @Bean
  RouteUsageFilter sluiceRouteUsageFilter() {
    return new RouteUsageFilter();
  }

  @Bean
  AdminResource sluiceUsageAdmin(UsageStore store, Time time) {
    return new UsageAdmin(new UsageReader(store), time);
  }
}
