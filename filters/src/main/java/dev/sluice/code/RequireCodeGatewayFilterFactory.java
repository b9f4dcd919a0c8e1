package dev.sluice.code;

import dev.sluice.core.internal.config.Values;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.KeySource;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code RequireCode}: lets a request through once for each right code. */
public final class RequireCodeGatewayFilterFactory
    extends SluiceFilterFactory<RequireCodeGatewayFilterFactory.Settings> {
  record Settings(Recipients recipients, KeySource code, int attempts) {}

  private final CodeStore store;
  private final FilterSupport support;

  RequireCodeGatewayFilterFactory(CodeStore store, FilterSupport support) {
    super("to", "code", "name", "attempts");
    this.store = store;
    this.support = support;
  }

  @Override
  protected Settings read(Arguments arguments) {
    return new Settings(
        Recipients.read(arguments, support),
        support.keys().read(arguments, "code").orElseThrow(() -> Arguments.missing("code")),
        arguments.get("attempts", "5", text -> Values.number(text, 1, 1_000)).intValue());
  }

  @Override
  protected void check(Settings settings, RouteOutline route) {
    settings.recipients().check(route);
    settings.code().checkAgainst(route);
  }

  @Override
  protected GatewayFilter create(Settings settings, String routeId) {
    Refusals refusals = support.refusals(routeId, name(), settings.recipients().name());
    OutcomeCounters<CodeStore.Outcome> outcomes =
        support.outcomes("code.checks", routeId, CodeStore.Outcome.class);
    GatewayFilter filter = new RequireFilter(settings, store, support, refusals, outcomes);
    return support.supplying(
        List.of(settings.recipients().to(), settings.code()), refusals, filter);
  }
}
