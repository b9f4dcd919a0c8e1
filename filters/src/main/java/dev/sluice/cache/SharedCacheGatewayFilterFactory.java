package dev.sluice.cache;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.transport.Bulkhead;
import dev.sluice.internal.upstream.ProxyHeaders;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code SharedCache=5m}: an HTTP cache that all gateways share. */
public final class SharedCacheGatewayFilterFactory extends SluiceFilterFactory<CacheSettings> {
  /** Caps a name's fills while Redis cannot spread them, so that the upstream is not flooded. */
  private static final int MAX_UNSHARED_FILLS = 32;

  private static final int MAX_WAITING_FILLS = 1_000;
  private static final long MAX_FILL_WAIT_MICROS = 10 * Time.SECOND;

  private final ProxyHeaders proxyHeaders;
  private final LocalTier local;
  private final SharedTier shared;
  private final FilterSupport support;
  private final Map<String, Bulkhead> originLimiters = new ConcurrentHashMap<>();

  SharedCacheGatewayFilterFactory(
      LocalTier local, SharedTier shared, ProxyHeaders proxyHeaders, FilterSupport support) {
    super("ttl", "name", "per");
    this.proxyHeaders = proxyHeaders;
    this.local = local;
    this.shared = shared;
    this.support = support;
  }

  @Override
  protected CacheSettings read(Arguments arguments) {
    Duration ttl = arguments.get("ttl", "0s", text -> Values.duration(text, Duration.ZERO));
    return new CacheSettings(
        arguments.scope(), Time.micros(ttl), support.keys().read(arguments, "per").orElse(null));
  }

  @Override
  protected void check(CacheSettings settings, RouteOutline route) {
    if (settings.per() != null) {
      settings.per().checkAgainst(route);
      if (settings.per().readsBody()) {
        throw new ConfigurationException(
            "'per' cannot read the body: only requests without one are cached.");
      }
    }
    if (route.earlier(CacheSettings.class).findAny().isPresent()) {
      throw new ConfigurationException("the route has a SharedCache already. Drop one.");
    }
  }

  @Override
  protected GatewayFilter create(CacheSettings settings, String routeId) {
    Time time = support.time();
    Bulkhead originLimiter =
        originLimiters.computeIfAbsent(
            settings.name(),
            name ->
                new Bulkhead(MAX_UNSHARED_FILLS, MAX_WAITING_FILLS, MAX_FILL_WAIT_MICROS, time));
    CacheContext context =
        new CacheContext(
            local,
            shared,
            originLimiter,
            new StoringRules(settings.ttlMicros(), time),
            support.upstreamCalls(),
            time);
    return new CacheFilter(
        settings,
        context,
        support.callers(),
        proxyHeaders,
        support.refusals(routeId, name(), settings.name()),
        support.outcomes("cache.requests", routeId, CacheStatus.class));
  }
}
