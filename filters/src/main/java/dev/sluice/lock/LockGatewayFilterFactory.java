package dev.sluice.lock;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.lease.LeaseConfig;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.core.lock.DistributedLock;
import dev.sluice.core.lock.LockConfig;
import dev.sluice.core.lock.Locks;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.HttpValues;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.KeyListSource;
import dev.sluice.internal.key.KeySource;
import java.time.Duration;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.http.HttpMethod;

/** {@code Lock=path:id}: of the requests with one key, one at a time is at the upstream. */
public final class LockGatewayFilterFactory extends SluiceFilterFactory<LockSettings> {
  private enum Mode {
    SINGLE,
    REDLOCK
  }

  private final Locks locks;
  private final RedisConnector redis;
  private final FilterSupport support;

  LockGatewayFilterFactory(Locks locks, RedisConnector redis, FilterSupport support) {
    super("key", "name", "show-key", "wait", "lease", "max-hold", "methods", "mode");
    this.locks = locks;
    this.redis = redis;
    this.support = support;
  }

  /**
   * Starts a filter for a route that is written in Java.
   *
   * @param routeId labels its metrics, and is its default {@code name}
   * @param keySource such as {@code path:id}
   */
  public LockFilterBuilder builder(String routeId, String keySource) {
    return new LockFilterBuilder(keySource, given -> apply(routeId, all -> all.putAll(given)));
  }

  @Override
  protected LockSettings read(Arguments arguments) {
    KeySource key =
        support
            .keys()
            .read(arguments, "key")
            .map(KeySource::ignoringSpelling)
            .orElseThrow(() -> Arguments.missing("key"));
    LockConfig defaults = LockConfig.defaults();
    LockConfig config =
        new LockConfig(
            key.toString(),
            duration(arguments, "wait", Duration.ZERO).orElse(defaults.maxWait()),
            duration(arguments, "lease", LeaseConfig.MIN_LEASE).orElse(defaults.lease()),
            duration(arguments, "max-hold", LeaseConfig.MIN_LEASE).orElse(defaults.maxHold()),
            arguments.get("mode", "single", text -> Values.choice(text, Mode.class))
                == Mode.REDLOCK);
    return new LockSettings(
        new SemaphoreScope(arguments.scope(), key),
        new KeyListSource(key, DistributedLock.MAX_KEYS),
        locks.named(arguments.scope(), config),
        config.redlock(),
        Time.micros(config.lease()),
        arguments.list("methods", HttpValues::methods).orElse(Set.of()));
  }

  private static Optional<Duration> duration(Arguments arguments, String name, Duration min) {
    return arguments.optional(name, text -> Values.duration(text, min));
  }

  @Override
  protected void check(LockSettings settings, RouteOutline route) {
    settings.keys().checkAgainst(route);
    Stream<LockSettings> overlapping =
        route
            .earlier(LockSettings.class)
            .filter(other -> overlap(other.methods(), settings.methods()));
    settings.scope().requireDistinctFrom(overlapping.map(LockSettings::scope));
  }

  private static boolean overlap(Set<HttpMethod> some, Set<HttpMethod> others) {
    return some.isEmpty() || others.isEmpty() || !Collections.disjoint(some, others);
  }

  @Override
  protected GatewayFilter create(LockSettings settings, String routeId) {
    redis.delayReadiness(settings.leaseMicros());
    Refusals refusals = support.refusals(routeId, name(), settings.scope().name());

    GatewayFilter locking =
        support.bodies().before(new LockFilter(settings, support, refusals, routeId), refusals);
    return settings.methods().isEmpty() ? locking : onlyFor(settings.methods(), locking);
  }
}
