package dev.sluice.filter;

import dev.sluice.config.Time;
import dev.sluice.http.Bodies;
import dev.sluice.http.Passages;
import dev.sluice.key.Callers;
import dev.sluice.key.KeySources;
import dev.sluice.key.Secret;
import dev.sluice.lease.Owners;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class FilterAutoConfiguration {
  @Bean
  FilterKit sluiceFilterKit(
      KeySources keys,
      Callers callers,
      Secret secret,
      Bodies bodies,
      Passages passages,
      ObjectProvider<MeterRegistry> registry,
      Time time) {
    Owners.next(); // The first reads the system's source of randomness, which may block.
    return new FilterKit(
        keys,
        callers,
        secret,
        bodies,
        passages,
        registry.getIfAvailable(() -> Metrics.globalRegistry),
        time);
  }
}
