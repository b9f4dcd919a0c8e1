package dev.sluice.internal.filter;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.activity.Activity;
import dev.sluice.internal.activity.ActivityConfiguration;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.key.Callers;
import dev.sluice.internal.key.KeySources;
import dev.sluice.internal.key.Secret;
import dev.sluice.internal.upstream.UpstreamCalls;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

@AutoConfiguration
@ConditionalOnSluiceEnabled
@Import(ActivityConfiguration.class)
class FilterAutoConfiguration {
  @Bean
  FilterSupport sluiceFilterKit(
      KeySources keys,
      Callers callers,
      Secret secret,
      Bodies bodies,
      UpstreamCalls upstreamCalls,
      Activity activity,
      ObjectProvider<MeterRegistry> registry,
      Time time) {
    return new FilterSupport(
        keys,
        callers,
        secret,
        bodies,
        upstreamCalls,
        activity,
        registry.getIfAvailable(() -> Metrics.globalRegistry),
        time);
  }
}
