package dev.sluice.filter;

import dev.sluice.config.Time;
import dev.sluice.http.Bodies;
import dev.sluice.http.Passages;
import dev.sluice.key.KeySources;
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
      Bodies bodies,
      Passages passages,
      ObjectProvider<MeterRegistry> registry,
      Time time) {
    return new FilterKit(
        keys, bodies, passages, registry.getIfAvailable(() -> Metrics.globalRegistry), time);
  }
}
