package dev.sluice.gateway.observe;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.history.HistoryConfiguration;
import dev.sluice.internal.key.ClientAddresses;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.webflux.autoconfigure.WebHttpHandlerBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

@Configuration(proxyBeanMethods = false)
@ConditionalOnSluiceEnabled
@Import(HistoryConfiguration.class)
class ObserveConfiguration {

  @Bean
  @Nullable AccessLog accessLog(SluiceProperties properties, MeterRegistry registry) {
    Counter dropped =
        Counter.builder("sluice.access.log.dropped")
            .description("Access log lines that could not be written")
            .register(registry);
    return LogOutput.of(properties.accessLog())
        .map(output -> new AccessLog(output, dropped))
        .orElse(null);
  }

  @Bean
  RequestTimers requestTimers(MeterRegistry registry, LiveRoutes routes) {
    RequestTimers timers = new RequestTimers(registry);
    routes.onChange(() -> timers.retain(routes));
    return timers;
  }

  /** The observer is no bean, because the management port would apply every web filter bean too. */
  @Bean
  WebHttpHandlerBuilderCustomizer observeRequests(
      RequestTimers timers,
      Optional<AccessLog> accessLog,
      List<SpanExporter> exporters,
      ObjectProvider<OpenTelemetry> telemetry,
      ClientAddresses addresses,
      Time time) {
    RequestSpans spans = exporters.isEmpty() ? null : new RequestSpans(telemetry.getObject());
    RequestObserver observer =
        new RequestObserver(timers, accessLog.orElse(null), spans, addresses, time);
    return builder -> builder.filters(filters -> filters.add(0, observer));
  }
}
