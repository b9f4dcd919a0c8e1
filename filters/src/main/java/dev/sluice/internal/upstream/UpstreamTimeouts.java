package dev.sluice.internal.upstream;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.internal.config.RouteTimeouts;
import dev.sluice.internal.transport.UpstreamRequest.Timeouts;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;

/** The timeouts of a route's calls: its own, or else the gateway's. */
public final class UpstreamTimeouts {
  private static final long UNLIMITED_MICROS = Time.micros(Duration.ofDays(3_660));

  private final Timeouts defaults;
  private final LoadingCache<Route, Timeouts> byRoute =
      Caches.newBuilder().weakKeys().build(this::read);

  UpstreamTimeouts(@Nullable Duration response, Duration stream) {
    this.defaults =
        new Timeouts(null, microsOf(requireNonNullElse(response, stream)), microsOf(stream));
  }

  Timeouts of(Route route) {
    return route.getMetadata().isEmpty() ? defaults : byRoute.get(route);
  }

  /** For a call whose length its caller bounds. */
  public Timeouts connectOnly(Route route) {
    return new Timeouts(of(route).connectMillis(), UNLIMITED_MICROS, UNLIMITED_MICROS);
  }

  private Timeouts read(Route route) {
    RouteTimeouts own = RouteTimeouts.read(route.getMetadata());
    return new Timeouts(
        own.connect() == null
            ? null
            : (int) Math.min(Math.max(0, own.connect().toMillis()), Integer.MAX_VALUE),
        own.response() == null ? defaults.responseMicros() : microsOf(own.response()),
        defaults.streamMicros());
  }

  /** As in Gateway, a negative timeout is none. */
  private static long microsOf(Duration timeout) {
    return timeout.isNegative() ? UNLIMITED_MICROS : Time.micros(timeout);
  }
}
