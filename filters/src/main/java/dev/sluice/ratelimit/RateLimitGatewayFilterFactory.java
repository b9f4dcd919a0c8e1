package dev.sluice.ratelimit;

import dev.sluice.config.Arguments;
import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.RouteOutline;
import dev.sluice.config.SluiceFilterFactory;
import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Values;
import dev.sluice.filter.FilterKit;
import dev.sluice.http.Refusals;
import dev.sluice.store.OnStoreFailure;
import java.util.List;
import java.util.Optional;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code RateLimit=10/s burst 20, 1000/day}: limits how often each key may pass. */
public final class RateLimitGatewayFilterFactory extends SluiceFilterFactory<RateLimitSettings> {
  private final Limiter limiter;
  private final FilterKit kit;
  private final RateLimitHeaders headers;

  private final boolean storeIsRemote;

  RateLimitGatewayFilterFactory(Limiter limiter, FilterKit kit, SluiceProperties properties) {
    super("limits", "key", "name", "show-key", "on-store-failure", "local-tier");
    this.limiter = limiter;
    this.kit = kit;
    this.headers = new RateLimitHeaders(properties.rateLimit().headers(), kit.time());
    this.storeIsRemote = properties.usesRedis();
  }

  @Override
  protected RateLimitSettings read(Arguments arguments) {
    return new RateLimitSettings(
        arguments.scope(),
        kit.keys().readOrUser(arguments),
        arguments.list("limits", Limit::parseAll).orElseThrow(() -> Arguments.missing("limits")),
        new Limiter.Mode(
            arguments.get("local-tier", "true", Values::flag) && storeIsRemote,
            OnStoreFailure.read(arguments)));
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
    Refusals refusals = kit.refusals(routeId, name());
    return kit.supplying(
        List.of(settings.key()),
        refusals,
        new RateLimitFilter(
            settings, limiter, headers, new DecisionMeters(kit.registry(), routeId), refusals));
  }
}
