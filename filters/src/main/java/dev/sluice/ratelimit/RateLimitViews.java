package dev.sluice.ratelimit;

import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.FilterView;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Describes RateLimit filters for the admin API's {@code routes}. */
final class RateLimitViews implements AdminResource {
  @Override
  public Map<String, Operation> operations() {
    return Map.of();
  }

  @Override
  public Optional<FilterView> describe(Object settings) {
    if (!(settings instanceof RateLimitSettings filter)) {
      return Optional.empty();
    }
    Map<String, List<String>> plans = new LinkedHashMap<>();
    filter.plans().byName().forEach((plan, limiter) -> plans.put(plan, textOf(limiter)));
    FilterView.RateLimit limits =
        new FilterView.RateLimit(
            textOf(filter.plans().defaultLimiter()),
            plans,
            filter.shadow(),
            filter.label(),
            textOf(filter.cost()),
            unitOf(filter),
            TimeUnit.MICROSECONDS.toMillis(filter.waitMicros()));
    return Optional.of(
        FilterView.keyed(filter.name(), filter.key()).with(limits).when(filter.when()));
  }

  /** What the filter's limits count. */
  static String unitOf(RateLimitSettings filter) {
    if (filter.countsLlmTokens()) {
      return "tokens";
    }
    return filter.hasCost() ? "cost" : "requests";
  }

  private static List<String> textOf(RateLimiter limiter) {
    return limiter.config().limits().stream().map(Limit::toString).toList();
  }

  private static String textOf(Cost cost) {
    if (cost instanceof Cost.Fixed fixed) {
      return Long.toString(fixed.tokens());
    }
    return cost instanceof Cost.FromRequest given ? given.source().toString() : LlmTokens.NAME;
  }
}
