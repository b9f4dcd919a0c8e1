package dev.sluice.ratelimit;

import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.internal.condition.Condition;
import dev.sluice.internal.http.LlmRoutes;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.llm.RequestLimits;
import dev.sluice.internal.upstream.BeforeSend;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of one RateLimit filter.
 *
 * @param waitMicros how long a request may wait for its tokens; 0 in shadow
 */
record RateLimitSettings(
    String name,
    KeySource key,
    Plans plans,
    Cost cost,
    Settlement settlement,
    Exemptions exemptions,
    @Nullable BanPolicy ban,
    Rejection rejection,
    boolean shadow,
    Condition when,
    long waitMicros,
    @Nullable String label)
    implements BeforeSend.Delay, LlmRoutes.Budget {

  @Override
  public boolean countsLlmTokens() {
    return cost instanceof LlmTokens;
  }

  String usageName() {
    return RequestLimits.originalName(name);
  }

  boolean readsBody() {
    return countsLlmTokens() || sources().stream().anyMatch(KeySource::readsBody);
  }

  @Override
  public boolean mayDelay() {
    return waitMicros > 0
        || (!shadow
            && plans.allLimits().anyMatch(limit -> limit.algorithm() == Algorithm.LEAKY_BUCKET));
  }

  /** Whether a request may cost something other than 1. */
  boolean hasCost() {
    return !(cost instanceof Cost.Fixed fixed && fixed.tokens() == 1) || settlement.statesCost();
  }

  List<KeySource> sources() {
    return Stream.of(Stream.of(key), plans.sources(), cost.sources())
        .flatMap(some -> some)
        .toList();
  }

  /** Two such filters on a route would charge every request twice to one count. */
  Optional<Limit> countSharedWith(RateLimitSettings other) {
    boolean sameKeys = name.equals(other.name) && key.toString().equals(other.key.toString());
    return plans
        .allLimits()
        .filter(limit -> sameKeys && other.plans.allLimits().anyMatch(limit::sharesCountWith))
        .findFirst();
  }
}
