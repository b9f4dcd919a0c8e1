package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.config.Values;
import dev.sluice.filter.Outcomes;
import dev.sluice.ratelimit.Decision.Tier;
import dev.sluice.ratelimit.Decision.Verdict;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.Map;

/** Counts one filter's decisions by outcome and by who made them. */
final class DecisionMeters {
  static final String ENFORCED = "sluice.ratelimit.decisions";

  private final Map<Tier, Outcomes<Verdict>> byTier = new EnumMap<>(Tier.class);

  DecisionMeters(MeterRegistry registry, String routeId, boolean shadow) {
    String name = shadow ? "sluice.ratelimit.shadow.decisions" : ENFORCED;
    for (Tier tier : Tier.values()) {
      byTier.put(
          tier,
          new Outcomes<>(
              registry, name, Tags.of("route", routeId, "tier", Values.word(tier)), Verdict.class));
    }
  }

  void count(Decision decision) {
    requireNonNull(byTier.get(decision.tier())).count(decision.verdict());
  }
}
