package dev.sluice.ratelimit;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.core.ratelimit.internal.StoredCounts;
import dev.sluice.internal.activity.KeyLookup;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.key.UserPlans;
import dev.sluice.internal.usage.CountReader;
import org.springframework.context.annotation.Bean;

/** The admin operations on rate limits. */
class RateLimitAdminConfiguration {
  @Bean
  AdminResource sluiceLimitsAdmin(
      StoredCounts counts,
      Overrides overrides,
      KeyLookup lookup,
      UserPlans plans,
      LiveRoutes routes,
      Time time) {
    return new LimitsAdmin(counts, new CountReader(counts, time), overrides, lookup, plans, routes);
  }

  @Bean
  AdminResource sluiceOverridesAdmin(
      Overrides overrides, KeyLookup lookup, LiveRoutes routes, Time time) {
    return new OverridesAdmin(overrides, lookup, routes, time);
  }

  @Bean
  AdminResource sluiceDecisionsAdmin(LiveRoutes routes, FilterSupport support) {
    return new DecisionsAdmin(routes, support.registry());
  }
}
