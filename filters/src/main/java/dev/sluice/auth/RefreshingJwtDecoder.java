package dev.sluice.auth;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.internal.async.IntervalGate;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.core.internal.config.Time;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;
import reactor.core.publisher.Mono;

/**
 * Replaces its decoder every few minutes. Spring Security's keeps an issuer's keys until it meets
 * an unknown key id, so a withdrawn key would work for ever.
 *
 * <p>Once the keys are 4 minutes old, a request starts a new decoder in the background, and has it
 * decode a token that was good before, which makes it fetch the keys. Shortly before 5 minutes,
 * requests wait for that. If the issuer does not answer, the old keys stay, and it is asked again
 * every 30 s.
 */
final class RefreshingJwtDecoder implements ReactiveJwtDecoder {
  private static final Logger log = LoggerFactory.getLogger(RefreshingJwtDecoder.class);
  private static final long REFRESH_AGE_MICROS = 240 * Time.SECOND;
  private static final long MAX_AGE_MICROS =
      300 * Time.SECOND - Time.micros(JwtVerifier.REMEMBERED_FOR);
  private static final long RETRY_MICROS = 30 * Time.SECOND;
  private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(20);
  private static final Duration MAX_WAIT = Duration.ofSeconds(3);

  /** {@code refreshFailed} spares requests from waiting for an issuer that is known to be down. */
  private record Generation(
      ReactiveJwtDecoder decoder, long createdMicros, boolean refreshFailed) {}

  private final Mono<ReactiveJwtDecoder> decoders;
  private final Time time;
  private final IntervalGate refreshGate = new IntervalGate(RETRY_MICROS);
  private volatile Generation current;
  private volatile @Nullable String lastGoodToken;
  private Mono<Void> refresh = Mono.empty();

  /** Each subscription to {@code decoders} gives one that has fetched no keys yet. */
  RefreshingJwtDecoder(ReactiveJwtDecoder first, Mono<ReactiveJwtDecoder> decoders, Time time) {
    this.decoders = decoders;
    this.time = time;
    this.current = new Generation(first, time.micros(), false);
  }

  @Override
  public Mono<Jwt> decode(String token) {
    Generation generation = current;
    long ageMicros = time.micros() - generation.createdMicros();
    if (ageMicros >= REFRESH_AGE_MICROS) {
      Mono<Void> refreshed = refresh(requireNonNullElse(lastGoodToken, token));
      if (ageMicros >= MAX_AGE_MICROS && !generation.refreshFailed()) {
        return refreshed
            .timeout(MAX_WAIT, Mono.empty(), time.scheduler())
            .then(Mono.defer(() -> decodeNow(token)));
      }
    }
    return decodeNow(token);
  }

  private Mono<Jwt> decodeNow(String token) {
    return current.decoder().decode(token).doOnNext(jwt -> lastGoodToken = token);
  }

  /** The refresh that is under way or has just ended, or else a new one. It never fails. */
  private synchronized Mono<Void> refresh(String probe) {
    long now = time.micros();
    if (refreshGate.tryPass(now)) {
      refresh =
          decoders
              .delayUntil(fresh -> fresh.decode(probe).onErrorComplete(BadJwtException.class))
              .timeout(FETCH_TIMEOUT, time.scheduler())
              .doOnNext(fresh -> current = new Generation(fresh, now, false))
              .doOnError(this::keepOldKeys)
              .onErrorComplete()
              .then()
              .cache();
      refresh.subscribe();
    }
    return refresh;
  }

  private void keepOldKeys(Throwable failure) {
    Generation old = current;
    current = new Generation(old.decoder(), old.createdMicros(), true);
    String cause = NestedExceptionUtils.getMostSpecificCause(failure).toString();
    OffLoop.run(
        () ->
            log.warn("The JWT issuer's keys cannot be refreshed, so the old ones stay: {}", cause));
  }
}
