package dev.sluice.gateway.decide;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.upstream.BeforeSend.Delay;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Acts on the two optional headers of a question.
 *
 * <ul>
 *   <li>{@link Protocol#CONTENT_LENGTH} becomes the Content-Length that the route's filters see. A
 *       real one would announce a body, and cost the connection.
 *   <li>After {@link Protocol#MAX_WAIT}, a request that a limit still holds is refused. Otherwise
 *       the proxy would take a client over its limit for an outage, and might let it through.
 * </ul>
 */
final class ProxyHints implements GlobalFilter, Ordered {
  private static final Pattern NUMBER = Pattern.compile("\\d{1,15}");
  private static final long ABSENT = -1;

  private static final Problem HELD_TOO_LONG =
      Problem.of(HttpStatus.TOO_MANY_REQUESTS, "This request's turn did not come in time.")
          .retryAfter(1);

  /** Present for a route that may hold a request. By identity, as routes are slow to hash. */
  private final LoadingCache<Route, Optional<Refusals>> waitRefusals;

  ProxyHints(Time time) {
    this.waitRefusals =
        Caches.newBuilder()
            .weakKeys()
            .build(
                route ->
                    SluiceFilterFactory.settingsOn(route, Delay.class)
                        .filter(Delay::mayDelay)
                        .findAny()
                        .map(delay -> new Refusals(route.getId(), "RateLimit", time)));
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    HttpHeaders headers = exchange.getRequest().getHeaders();
    long length = numberIn(headers, Protocol.CONTENT_LENGTH);
    if (length != ABSENT && length > headers.getContentLength()) {
      new HttpHeaders(headers).setContentLength(length); // a writable view
    }
    Refusals refusals =
        waitRefusals.get(exchange.getRequiredAttribute(GATEWAY_ROUTE_ATTR)).orElse(null);
    long maxWaitMillis = refusals == null ? ABSENT : numberIn(headers, Protocol.MAX_WAIT);
    if (refusals == null || maxWaitMillis == ABSENT) {
      return chain.filter(exchange);
    }
    return chain
        .filter(exchange)
        .timeout(
            Duration.ofMillis(Math.min(maxWaitMillis, Integer.MAX_VALUE)),
            Mono.defer(() -> refusals.send(exchange, HELD_TOO_LONG, () -> Protocol.MAX_WAIT, "-")));
  }

  private static long numberIn(HttpHeaders headers, String name) {
    String value = headers.getFirst(name);
    if (value == null || value.isEmpty()) {
      return ABSENT;
    }
    if (!NUMBER.matcher(value).matches()) {
      throw RefusalException.badRequest(name + " must be a whole number.");
    }
    return Long.parseLong(value);
  }

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE + 2;
  }
}
