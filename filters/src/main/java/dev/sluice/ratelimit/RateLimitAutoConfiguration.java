package dev.sluice.ratelimit;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.core.ratelimit.internal.StoredCounts;
import dev.sluice.internal.activity.KeyLookup;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admission.AdmissionQueues;
import dev.sluice.internal.condition.Conditions;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.key.UserPlans;
import dev.sluice.internal.usage.CountReader;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class RateLimitAutoConfiguration {
  @Bean
  Conditions sluiceConditions(BeanFactory beans, FilterSupport support) {
    return new Conditions(beans, support.keys().addresses());
  }

  @Bean
  AdmissionQueues sluiceAdmissionQueues(Time time) {
    return new AdmissionQueues(time);
  }

  @Bean
  RateLimitGatewayFilterFactory sluiceRateLimit(
      RateLimiters limiters,
      AdmissionQueues queues,
      Conditions conditions,
      FilterSupport support,
      SluiceProperties properties) {
    RateLimitHeaders headers =
        new RateLimitHeaders(properties.rateLimit().headers(), support.time());
    return new RateLimitGatewayFilterFactory(limiters, queues, conditions, support, headers);
  }

  @Bean
  ShowUsageGatewayFilterFactory sluiceShowUsage(
      StoredCounts counts, Overrides overrides, LiveRoutes routes, FilterSupport support) {
    return new ShowUsageGatewayFilterFactory(
        new CountReader(counts, support.time()), overrides, routes, support);
  }

  @Bean
  AdminResource sluiceRateLimitViews() {
    return new RateLimitViews();
  }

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
