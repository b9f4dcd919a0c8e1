package dev.sluice.internal.usage;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.Time;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class UsageAutoConfiguration {
  @Bean
  UsageRecorder sluiceUsageRecorder(Time time) {
    return new UsageRecorder(time, Runtime.getRuntime().maxMemory() / 10);
  }
}
