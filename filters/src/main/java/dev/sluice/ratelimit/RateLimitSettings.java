package dev.sluice.ratelimit;

import dev.sluice.key.KeySource;
import java.util.List;
import java.util.Optional;

/** The arguments of one RateLimit filter. */
record RateLimitSettings(String name, KeySource key, List<Limit> limits, Limiter.Mode mode) {

  /** Two such filters on a route would charge every request twice to one count. */
  Optional<Limit> countSharedWith(RateLimitSettings other) {
    boolean sameKeys = name.equals(other.name) && key.toString().equals(other.key.toString());
    return limits.stream()
        .filter(limit -> sameKeys && other.limits.stream().anyMatch(limit::sharesCountWith))
        .findFirst();
  }
}
