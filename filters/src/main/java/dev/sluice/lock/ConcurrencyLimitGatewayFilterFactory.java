package dev.sluice.lock;

import dev.sluice.config.Arguments;
import dev.sluice.config.RouteOutline;
import dev.sluice.config.SluiceFilterFactory;
import dev.sluice.config.Values;
import dev.sluice.filter.FilterKit;
import dev.sluice.filter.Outcomes;
import dev.sluice.http.Refusals;
import dev.sluice.lease.Watchdog;
import dev.sluice.store.OnStoreFailure;
import java.util.List;
import java.util.function.IntSupplier;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code ConcurrencyLimit=4}: limits how many requests of a key are in flight. */
public final class ConcurrencyLimitGatewayFilterFactory
    extends SluiceFilterFactory<ConcurrencySettings> {
  private static final int MOST = 1_000_000;

  private final Semaphore semaphore;
  private final IntSupplier gateways;
  private final FilterKit kit;

  ConcurrencyLimitGatewayFilterFactory(Semaphore semaphore, IntSupplier gateways, FilterKit kit) {
    super("max", "key", "name", "show-key", "wait", "lease", "on-store-failure");
    this.semaphore = semaphore;
    this.gateways = gateways;
    this.kit = kit;
  }

  @Override
  protected ConcurrencySettings read(Arguments arguments) {
    long max =
        arguments
            .optional("max", text -> Values.number(text, 1, MOST))
            .orElseThrow(() -> Arguments.missing("max"));
    return new ConcurrencySettings(
        new SemaphoreSettings(
            arguments.scope(),
            kit.keys().readOrUser(arguments),
            (int) max,
            new Watchdog.Terms(Watchdog.Terms.readLease(arguments, "10s"), Watchdog.Terms.FOR_EVER),
            SemaphoreSettings.readPatience(arguments, "0s")),
        OnStoreFailure.read(arguments));
  }

  @Override
  protected void check(ConcurrencySettings settings, RouteOutline route) {
    settings
        .semaphore()
        .check(route, route.earlier(ConcurrencySettings.class).map(ConcurrencySettings::semaphore));
  }

  @Override
  protected GatewayFilter create(ConcurrencySettings settings, String routeId) {
    Refusals refusals = kit.refusals(routeId, name());
    Outcomes<ConcurrencyFilter.Outcome> outcomes =
        kit.outcomes("concurrency.requests", routeId, ConcurrencyFilter.Outcome.class);
    return kit.supplying(
        List.of(settings.semaphore().key()),
        refusals,
        new ConcurrencyFilter(settings, semaphore, gateways, kit.passages(), refusals, outcomes));
  }
}
