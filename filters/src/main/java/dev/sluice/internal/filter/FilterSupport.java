package dev.sluice.internal.filter;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.activity.Activity;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.Callers;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.KeySources;
import dev.sluice.internal.key.Secret;
import dev.sluice.internal.upstream.UpstreamCalls;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** The services that most filters need, as one bean. */
public record FilterSupport(
    KeySources keys,
    Callers callers,
    Secret secret,
    Bodies bodies,
    UpstreamCalls upstreamCalls,
    Activity activity,
    MeterRegistry registry,
    Time time) {

  public Refusals refusals(String routeId, String filter) {
    return refusals(routeId, filter, routeId);
  }

  /** The same for a filter that has a {@code name}, under which its refusals are recorded. */
  public Refusals refusals(String routeId, String filter, String name) {
    return new Refusals(routeId, filter, time, activity.of(routeId, filter, name));
  }

  /** Counts a route's requests as {@code sluice.NAME}, by outcome. */
  public <E extends Enum<E>> OutcomeCounters<E> outcomes(
      String name, String routeId, Class<E> type) {
    return new OutcomeCounters<>(registry, "sluice." + name, Tags.of("route", routeId), type);
  }

  /** The filter, with the request's body read first if one of the key sources looks into it. */
  public GatewayFilter supplying(List<KeySource> sources, Refusals refusals, GatewayFilter filter) {
    return sources.stream().anyMatch(KeySource::readsBody)
        ? bodies.before(filter, refusals)
        : filter;
  }
}
