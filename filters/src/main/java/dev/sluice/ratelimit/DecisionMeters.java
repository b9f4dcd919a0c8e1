package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.config.Values;
import dev.sluice.filter.Outcomes;
import dev.sluice.ratelimit.Decision.Tier;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.Map;

/** Counts one route's decisions by outcome and by who made them. */
final class DecisionMeters {
  enum Outcome {
    ADMITTED,
    REFUSED
  }

  private final Map<Tier, Outcomes<Outcome>> byTier = new EnumMap<>(Tier.class);

  DecisionMeters(MeterRegistry registry, String routeId) {
    for (Tier tier : Tier.values()) {
      Tags tags = Tags.of("route", routeId, "tier", Values.word(tier));
      byTier.put(tier, new Outcomes<>(registry, "sluice.ratelimit.decisions", tags, Outcome.class));
    }
  }

  void count(Decision decision) {
    requireNonNull(byTier.get(decision.tier()))
        .count(decision.admitted() ? Outcome.ADMITTED : Outcome.REFUSED);
  }
}
