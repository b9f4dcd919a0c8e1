package dev.sluice.ratelimit;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.core.ratelimit.internal.StoredCounts;
import dev.sluice.internal.activity.Leaderboard;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.filter.FilterSupport;
import org.springframework.context.annotation.Bean;

/** The admin operations on rate limits. */
class RateLimitAdminConfiguration {
  @Bean
  AdminResource sluiceLimitsAdmin(
      StoredCounts counts, Overrides overrides, LiveRoutes routes, Time time) {
    return new LimitsAdmin(counts, overrides, routes, time);
  }

  @Bean
  AdminResource sluiceOverridesAdmin(
      Overrides overrides, Leaderboard leaderboard, LiveRoutes routes, Time time) {
    return new OverridesAdmin(overrides, leaderboard, routes, time);
  }

  @Bean
  AdminResource sluiceDecisionsAdmin(LiveRoutes routes, FilterSupport support) {
    return new DecisionsAdmin(routes, support.registry());
  }
}
