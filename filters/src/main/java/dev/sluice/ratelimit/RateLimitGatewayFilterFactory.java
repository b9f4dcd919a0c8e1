package dev.sluice.ratelimit;

import dev.sluice.config.Arguments;
import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.RouteOutline;
import dev.sluice.config.SluiceFilterFactory;
import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.config.Values;
import dev.sluice.http.Refusals;
import dev.sluice.key.KeySources;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code RateLimit=10/s burst 20, 1000/day}: limits how often each key may pass. */
public final class RateLimitGatewayFilterFactory extends SluiceFilterFactory<RateLimitSettings> {
  private final Limiter limiter;
  private final KeySources keys;
  private final RateLimitHeaders headers;
  private final MeterRegistry registry;
  private final Time time;
  private final boolean storeIsRemote;

  RateLimitGatewayFilterFactory(
      Limiter limiter,
      KeySources keys,
      SluiceProperties properties,
      MeterRegistry registry,
      Time time) {
    super("limits", "key", "name", "show-key", "on-store-failure", "local-tier");
    this.limiter = limiter;
    this.keys = keys;
    this.headers = new RateLimitHeaders(properties.rateLimit().headers(), time);
    this.registry = registry;
    this.time = time;
    this.storeIsRemote = properties.store() == SluiceProperties.Store.REDIS;
  }

  @Override
  protected RateLimitSettings read(Arguments arguments) {
    return new RateLimitSettings(
        arguments.scope(),
        keys.read(arguments, "user"),
        arguments.list("limits", Limit::parseAll).orElseThrow(() -> Arguments.missing("limits")),
        new Limiter.Mode(
            arguments.get("local-tier", "true", Values::flag) && storeIsRemote,
            arguments.get(
                "on-store-failure",
                "local",
                text -> Values.choice(text, Limiter.OnStoreFailure.class))));
  }

  @Override
  protected void check(RateLimitSettings settings, RouteOutline route) {
    settings.key().checkAgainst(route);
    Optional<Limit> twice =
        route
            .earlier(RateLimitSettings.class)
            .flatMap(other -> settings.countSharedWith(other).stream())
            .findFirst();
    if (twice.isPresent()) {
      throw new ConfigurationMistake(
          "an earlier RateLimit keeps the same count as '%s'. Drop one, or give it another 'name' or 'key'."
              .formatted(twice.get()));
    }
  }

  @Override
  protected GatewayFilter create(RateLimitSettings settings, String routeId) {
    return new RateLimitFilter(
        settings,
        limiter,
        headers,
        new DecisionMeters(registry, routeId),
        new Refusals(routeId, name(), time));
  }
}
