package dev.sluice.lock;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.lease.LeaseConfig;
import dev.sluice.core.lock.internal.Semaphores;
import dev.sluice.internal.activity.FilterActivity;
import dev.sluice.internal.condition.Conditions;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.CommonArguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Refusals;
import java.time.Duration;
import java.util.List;
import java.util.function.IntSupplier;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code ConcurrencyLimit=4}: limits how many requests of a key are in flight. */
public final class ConcurrencyLimitGatewayFilterFactory
    extends SluiceFilterFactory<ConcurrencySettings> {
  private static final int MAX_SLOTS = 1_000_000;

  private final Semaphores slots;
  private final IntSupplier gateways;
  private final FilterSupport support;

  @SuppressWarnings("NullAway.Init") // Injected before any route is read.
  private Conditions conditions;

  ConcurrencyLimitGatewayFilterFactory(
      Semaphores slots, IntSupplier gateways, FilterSupport support) {
    super(
        "max", "key", "name", "show-key", "wait", "lease", "on-store-failure", Conditions.ARGUMENT);
    this.slots = slots;
    this.gateways = gateways;
    this.support = support;
  }

  @Autowired
  void setConditions(Conditions conditions) {
    this.conditions = conditions;
  }

  /**
   * Starts a filter for a route that is written in Java.
   *
   * @param routeId labels its metrics, and is its default {@code name}
   */
  public ConcurrencyLimitFilterBuilder builder(String routeId, int max) {
    return new ConcurrencyLimitFilterBuilder(
        max, given -> apply(routeId, all -> all.putAll(given)));
  }

  @Override
  protected ConcurrencySettings read(Arguments arguments) {
    long max =
        arguments
            .optional("max", text -> Values.number(text, 1, MAX_SLOTS))
            .orElseThrow(() -> Arguments.missing("max"));
    return new ConcurrencySettings(
        new SemaphoreScope(arguments.scope(), support.keys().readOrUser(arguments)),
        (int) max,
        new LeaseConfig(CommonArguments.leaseMicros(arguments, "10s"), LeaseConfig.UNLIMITED),
        Time.micros(arguments.get("wait", "0s", text -> Values.duration(text, Duration.ZERO))),
        CommonArguments.onStoreFailure(arguments),
        conditions.read(arguments));
  }

  @Override
  protected void check(ConcurrencySettings settings, RouteOutline route) {
    settings.scope().key().checkAgainst(route);
    List<ConcurrencySettings> earlier = route.earlier(ConcurrencySettings.class).toList();
    try {
      settings.scope().requireDistinctFrom(earlier.stream().map(ConcurrencySettings::scope));
    } catch (ConfigurationException sameSlots) {
      if (settings.when().isAlways()
          && earlier.stream().allMatch(other -> other.when().isAlways())) {
        throw sameSlots;
      }
      throw new ConfigurationException(
          "an earlier one has the same 'name' and 'key', and 'when' does not separate slots. Give it a name of its own, such as 'name: %s-2'."
              .formatted(settings.scope().name()));
    }
  }

  @Override
  protected GatewayFilter create(ConcurrencySettings settings, String routeId) {
    Refusals refusals = support.refusals(routeId, name(), settings.scope().name());
    FilterActivity activity = support.activity().of(routeId, name(), settings.scope().name());
    OutcomeCounters<ConcurrencyFilter.Outcome> outcomes =
        support.outcomes("concurrency.requests", routeId, ConcurrencyFilter.Outcome.class);
    GatewayFilter filter =
        new ConcurrencyFilter(
            settings, slots, gateways, support.upstreamCalls(), refusals, activity, outcomes);
    return settings
        .when()
        .guard(support.supplying(List.of(settings.scope().key()), refusals, filter));
  }
}
