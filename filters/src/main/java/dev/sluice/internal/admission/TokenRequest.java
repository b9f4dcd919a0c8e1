package dev.sluice.internal.admission;

import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.internal.http.Requests;
import io.netty.channel.Channel;
import java.util.function.BooleanSupplier;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;

/**
 * A request for tokens that may wait for them.
 *
 * @param deadlineMicros on the monotonic clock
 * @param clientGone tells of a hang-up that cancels nothing, as behind Lock or Idempotency
 */
public record TokenRequest(
    RateLimiter limiter, KeyId key, long cost, long deadlineMicros, BooleanSupplier clientGone) {

  public static TokenRequest of(
      RateLimiter limiter, KeyId key, long cost, long deadlineMicros, ServerHttpRequest request) {
    Channel channel = Requests.channelOf(request);
    boolean alreadyGone = channel == null && Requests.onTheWire(request) != null;
    return new TokenRequest(
        limiter,
        key,
        cost,
        deadlineMicros,
        () -> channel == null ? alreadyGone : !channel.isActive());
  }

  Mono<Decision> reserve() {
    return limiter.reserve(key, cost);
  }
}
