package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.config.Values;
import dev.sluice.ratelimit.Decision.Tier;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Map;

/** Counts one route's decisions by outcome and by who made them. */
final class DecisionMeters {
  private final Map<Tier, Counter> admitted = new EnumMap<>(Tier.class);
  private final Map<Tier, Counter> refused = new EnumMap<>(Tier.class);

  DecisionMeters(MeterRegistry registry, String routeId) {
    for (Tier tier : Tier.values()) {
      admitted.put(tier, counter(registry, routeId, "admitted", tier));
      refused.put(tier, counter(registry, routeId, "refused", tier));
    }
  }

  private static Counter counter(MeterRegistry registry, String route, String outcome, Tier tier) {
    return Counter.builder("sluice.ratelimit.decisions")
        .description("Requests that a RateLimit filter decided")
        .tags("route", route, "outcome", outcome, "tier", Values.word(tier))
        .register(registry);
  }

  void count(Decision decision) {
    requireNonNull((decision.admitted() ? admitted : refused).get(decision.tier())).increment();
  }
}
