package dev.sluice.filter;

import dev.sluice.config.Time;
import dev.sluice.http.Bodies;
import dev.sluice.http.Passages;
import dev.sluice.http.Refusals;
import dev.sluice.key.Callers;
import dev.sluice.key.KeySource;
import dev.sluice.key.KeySources;
import dev.sluice.key.Secret;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** The foundations that most filters need, as one bean. */
public record FilterKit(
    KeySources keys,
    Callers callers,
    Secret secret,
    Bodies bodies,
    Passages passages,
    MeterRegistry registry,
    Time time) {

  public Refusals refusals(String routeId, String filter) {
    return new Refusals(routeId, filter, time);
  }

  /** Counts a route's requests as {@code sluice.NAME}, by outcome. */
  public <E extends Enum<E>> Outcomes<E> outcomes(String name, String routeId, Class<E> type) {
    return new Outcomes<>(registry, "sluice." + name, Tags.of("route", routeId), type);
  }

  /** The filter, with the request's body read first if one of the key sources looks into it. */
  public GatewayFilter supplying(List<KeySource> sources, Refusals refusals, GatewayFilter filter) {
    return sources.stream().anyMatch(KeySource::readsBody)
        ? bodies.before(filter, refusals)
        : filter;
  }
}
