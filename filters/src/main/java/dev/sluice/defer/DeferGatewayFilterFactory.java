package dev.sluice.defer;

import dev.sluice.config.Arguments;
import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.RouteOutline;
import dev.sluice.config.SluiceFilterFactory;
import dev.sluice.filter.FilterKit;
import dev.sluice.http.Refusals;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;

/** {@code Defer}: stores the request, answers 202, and delivers it later, at least once. */
public final class DeferGatewayFilterFactory extends SluiceFilterFactory<DeferSettings> {
  private final ObjectProvider<JobStore> store;
  private final ObjectProvider<HttpHeadersFilter> headerFilters;
  private final FilterKit kit;

  DeferGatewayFilterFactory(
      ObjectProvider<JobStore> store,
      ObjectProvider<HttpHeadersFilter> headerFilters,
      FilterKit kit) {
    super(
        "delay",
        "max-delay",
        "attempts",
        "backoff",
        "lease",
        "max-hold",
        "max-jobs",
        "concurrency");
    this.store = store;
    this.headerFilters = headerFilters;
    this.kit = kit;
  }

  @Override
  protected DeferSettings read(Arguments arguments) {
    if (store.getIfAvailable() == null) {
      throw new ConfigurationMistake(
          "it needs Redis: with sluice.store=memory, a restart would lose every job.");
    }
    return DeferSettings.read(arguments);
  }

  @Override
  protected void check(DeferSettings settings, RouteOutline route) {
    if (!route.after().isEmpty()) {
      throw new ConfigurationMistake(
          "it must be the route's last filter, or "
              + route.after().get(0).name()
              + " would never act.");
    }
    if (!Destination.isHttp(route.uri())) {
      throw new ConfigurationMistake(
          "it delivers only to a uri that starts with http:// or https://.");
    }
    kit.secret().require();
  }

  @Override
  protected GatewayFilter create(DeferSettings settings, String routeId) {
    Refusals refusals = kit.refusals(routeId, name());
    DeferFilter filter =
        new DeferFilter(
            settings,
            Shard.allOf(routeId),
            store.getObject(),
            headerFilters.orderedStream().toList(),
            kit,
            refusals,
            kit.outcomes("defer.requests", routeId, DeferFilter.Outcome.class));
    return kit.bodies().before(filter, refusals);
  }
}
