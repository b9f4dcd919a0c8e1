package dev.sluice.internal.history;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Reads traffic from counters that requests keep anyway. */
final class TrafficMeters {
  private static final String REQUESTS = "sluice.requests";
  private static final String TOKENS = "sluice.llm.tokens";

  private final MeterRegistry registry;
  private final Supplier<Map<String, Long>> refusedByRoute;

  /** By identity, because a route that a reload removes and restores counts from zero again. */
  private IdentityHashMap<Meter, Long> counted = new IdentityHashMap<>();

  private Map<String, Long> refused = Map.of();

  TrafficMeters(MeterRegistry registry, Supplier<Map<String, Long>> refusedByRoute) {
    this.registry = registry;
    this.refusedByRoute = refusedByRoute;
  }

  /** The traffic since the last call, of each route that had some. */
  synchronized Map<String, Traffic> takeByRoute() {
    Map<String, Traffic> byRoute = new HashMap<>();
    IdentityHashMap<Meter, Long> before = counted;
    counted = new IdentityHashMap<>();
    for (Timer timer : registry.find(REQUESTS).timers()) {
      long requests = increase(timer, timer.count(), before);
      long errors = "5xx".equals(timer.getId().getTag("status")) ? requests : 0;
      byRoute.merge(routeOf(timer), new Traffic(requests, 0, errors, 0), Traffic::plus);
    }
    for (Counter counter : registry.find(TOKENS).counters()) {
      long tokens = increase(counter, (long) counter.count(), before);
      byRoute.merge(routeOf(counter), new Traffic(0, 0, 0, tokens), Traffic::plus);
    }
    Map<String, Long> refusedBefore = refused;
    refused = refusedByRoute.get();
    refused.forEach(
        (route, total) ->
            byRoute.merge(
                route,
                new Traffic(0, total - refusedBefore.getOrDefault(route, 0L), 0, 0),
                Traffic::plus));
    byRoute.values().removeIf(Traffic.NONE::equals);
    return byRoute;
  }

  private long increase(Meter meter, long total, IdentityHashMap<Meter, Long> before) {
    counted.put(meter, total);
    return Math.max(0, total - before.getOrDefault(meter, 0L));
  }

  private static String routeOf(Meter meter) {
    return String.valueOf(meter.getId().getTag("route"));
  }
}
