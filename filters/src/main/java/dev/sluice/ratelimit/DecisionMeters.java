package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.config.Values;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.Decision.Outcome;
import dev.sluice.core.ratelimit.Decision.Tier;
import dev.sluice.internal.filter.OutcomeCounters;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;

/** Counts one filter's decisions by outcome and tier, and the LLM tokens that it charges. */
final class DecisionMeters {
  static final String ENFORCED = "sluice.ratelimit.decisions";
  private static final String TOKENS = "sluice.llm.tokens";

  private final Map<Tier, OutcomeCounters<Outcome>> byTier = new EnumMap<>(Tier.class);

  private final Map<Boolean, Counter> tokensByReported = new HashMap<>();

  DecisionMeters(MeterRegistry registry, String routeId, RateLimitSettings settings) {
    if (settings.countsLlmTokens()) {
      tokensByReported.put(true, registry.counter(TOKENS, "route", routeId, "basis", "reported"));
      tokensByReported.put(false, registry.counter(TOKENS, "route", routeId, "basis", "reserved"));
    }
    String name = settings.shadow() ? "sluice.ratelimit.shadow.decisions" : ENFORCED;
    for (Tier tier : Tier.values()) {
      byTier.put(
          tier,
          new OutcomeCounters<>(
              registry, name, Tags.of("route", routeId, "tier", Values.word(tier)), Outcome.class));
    }
  }

  void countTokens(long tokens, boolean reported) {
    requireNonNull(tokensByReported.get(reported)).increment((double) tokens);
  }

  void count(Decision decision) {
    requireNonNull(byTier.get(decision.tier())).count(decision.outcome());
  }
}
