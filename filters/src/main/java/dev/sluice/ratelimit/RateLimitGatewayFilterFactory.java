package dev.sluice.ratelimit;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.internal.activity.Leaderboard;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.CommonArguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.KeySources;
import java.time.ZoneId;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code RateLimit=10/s burst 20, 1000/day fixed-window}: limits how often each key may pass. */
public final class RateLimitGatewayFilterFactory extends SluiceFilterFactory<RateLimitSettings> {
  private final RateLimiters limiters;
  private final Leaderboard leaderboard;
  private final FilterSupport support;
  private final RateLimitHeaders headers;

  RateLimitGatewayFilterFactory(
      RateLimiters limiters,
      Leaderboard leaderboard,
      FilterSupport support,
      RateLimitHeaders headers) {
    super(
        "limits key name show-key ignore-case cost settle refund plan plans.* exempt ban shadow on-store-failure local-tier zone rejection.status rejection.content-type rejection.body"
            .split(" "));
    this.limiters = limiters;
    this.leaderboard = leaderboard;
    this.support = support;
    this.headers = headers;
  }

  /**
   * Starts a filter for a route that is written in Java.
   *
   * @param routeId labels its metrics, and is its default {@code name}
   * @param limits such as {@code 10/s burst 20, 1000/day}
   */
  public RateLimitFilterBuilder builder(String routeId, String limits) {
    return new RateLimitFilterBuilder(limits, given -> apply(routeId, all -> all.putAll(given)));
  }

  @Override
  protected RateLimitSettings read(Arguments arguments) {
    KeySources keys = support.keys();
    String name = arguments.scope();
    KeySource exact = keys.readOrUser(arguments);
    KeySource key =
        arguments.get("ignore-case", "false", Values::flag) ? exact.ignoringSpelling() : exact;
    ZoneId zone = arguments.get("zone", "UTC", Values::zone);
    OnStoreFailure onStoreFailure = CommonArguments.onStoreFailure(arguments);
    boolean localTier = arguments.get("local-tier", "true", Values::flag);
    Function<String, RateLimiter> limiterFor =
        limits ->
            limiters.named(
                name,
                new RateLimiterConfig(
                    Limit.parseAll(limits, zone), key.toString(), onStoreFailure, localTier));
    return new RateLimitSettings(
        name,
        key,
        Plans.read(arguments, keys, limiterFor),
        arguments.get("cost", "1", text -> Cost.parse(text, keys)),
        Settlement.read(arguments),
        arguments
            .list("exempt", text -> Exemptions.parse(text, key, keys.addresses()))
            .orElse(Exemptions.NONE),
        arguments
            .optional("ban", text -> BanPolicy.parse(text, config -> limiters.named(name, config)))
            .orElse(null),
        Rejection.read(arguments),
        arguments.get("shadow", "false", Values::flag));
  }

  @Override
  protected void check(RateLimitSettings settings, RouteOutline route) {
    settings.sources().forEach(source -> source.checkAgainst(route));
    Optional<Limit> twice =
        route
            .earlier(RateLimitSettings.class)
            .flatMap(other -> settings.countSharedWith(other).stream())
            .findFirst();
    if (twice.isPresent()) {
      throw new ConfigurationException(
          "an earlier RateLimit keeps the same count as '%s'. Drop one, or give it another 'name' or 'key'."
              .formatted(twice.get()));
    }
  }

  @Override
  protected @Nullable String obstacleToDeciding(RateLimitSettings settings) {
    if (settings.settlement().isEnabled()) {
      return "'settle' and 'refund' need the response";
    }
    return settings.sources().stream().anyMatch(KeySource::readsBody)
        ? "'body:' needs the request's body"
        : null;
  }

  @Override
  protected GatewayFilter create(RateLimitSettings settings, String routeId) {
    Refusals refusals = support.refusals(routeId, name());
    DecisionMeters meters = new DecisionMeters(support.registry(), routeId, settings.shadow());
    GatewayFilter filter =
        new RateLimitFilter(settings, headers, meters, leaderboard, refusals, support.time());
    if (settings.shadow() && settings.sources().stream().anyMatch(KeySource::readsBody)) {
      // A body that is too large to read passes uncounted.
      return support.bodies().before(filter, (exchange, chain) -> chain.filter(exchange), refusals);
    }
    return support.supplying(settings.sources(), refusals, filter);
  }
}
