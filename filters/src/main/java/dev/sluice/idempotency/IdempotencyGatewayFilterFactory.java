package dev.sluice.idempotency;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.idempotency.IdempotencySettings.OnUnknown;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.CommonArguments;
import dev.sluice.internal.config.HttpValues;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.KeySource;
import java.time.Duration;
import java.util.Collections;
import java.util.Set;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.RetryGatewayFilterFactory.RetryConfig;
import org.springframework.http.HttpMethod;

/** {@code Idempotency}: a request with an Idempotency-Key reaches the upstream at most once. */
public final class IdempotencyGatewayFilterFactory
    extends SluiceFilterFactory<IdempotencySettings> {
  private final RecordStore store;
  private final FilterSupport support;

  IdempotencyGatewayFilterFactory(RecordStore store, FilterSupport support) {
    super(
        "required",
        "ttl",
        "lease",
        "max-hold",
        "name",
        "scope",
        "methods",
        "release-on",
        "on-unknown");
    this.store = store;
    this.support = support;
  }

  @Override
  protected IdempotencySettings read(Arguments arguments) {
    return new IdempotencySettings(
        arguments.scope(),
        arguments.get(
            "required", "false", text -> text.equalsIgnoreCase("required") || Values.flag(text)),
        support.keys().read(arguments, "scope").orElse(null),
        arguments
            .list("methods", HttpValues::methods)
            .orElse(Set.of(HttpMethod.POST, HttpMethod.PATCH)),
        arguments.list("release-on", HttpValues::statuses).orElse(Set.of(401, 403, 408, 429)),
        arguments.get("on-unknown", "refuse", text -> Values.choice(text, OnUnknown.class)),
        Time.micros(
            arguments.get("ttl", "24h", text -> Values.duration(text, Duration.ofSeconds(1)))),
        CommonArguments.leaseConfig(arguments, "10s"));
  }

  @Override
  protected void check(IdempotencySettings settings, RouteOutline route) {
    requireNonNullElse(settings.scope(), user()).checkAgainst(route);
    for (RouteOutline.Step later : route.after()) {
      if (later.settings() instanceof RetryConfig retry
          && !Collections.disjoint(retry.getMethods(), settings.methods())) {
        throw new ConfigurationException(
            "the Retry after it would send a request twice. Take its methods out of the Retry.");
      }
      if (later.settings() instanceof IdempotencySettings other
          && !Collections.disjoint(other.methods(), settings.methods())) {
        throw new ConfigurationException("a second Idempotency covers the same methods. Drop one.");
      }
    }
  }

  @Override
  protected GatewayFilter create(IdempotencySettings settings, String routeId) {
    Refusals refusals = support.refusals(routeId, name(), settings.name());
    AttemptReader reader = new AttemptReader(settings, user(), support.callers());
    OutcomeCounters<RecordStore.State> outcomes =
        support.outcomes("idempotency.requests", routeId, RecordStore.State.class);
    GatewayFilter keyed =
        support
            .bodies()
            .before(new IdempotencyFilter(reader, store, support, refusals, outcomes), refusals);
    return onlyFor(
        settings.methods(),
        (exchange, chain) ->
            settings.required()
                    || exchange.getRequest().getHeaders().containsHeader(AttemptReader.HEADER)
                ? keyed.filter(exchange, chain)
                : chain.filter(exchange));
  }

  private KeySource user() {
    return support.keys().parse("user", false);
  }
}
