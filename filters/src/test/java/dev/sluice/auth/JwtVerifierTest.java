package dev.sluice.auth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.key.Identity;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class JwtVerifierTest {
  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Time time = new Time(clock);
  private final AtomicInteger signaturesChecked = new AtomicInteger();
  private final JwtVerifier verifier =
      new JwtVerifier(this::decode, new JwtSettings(List.of(), "sub", false), time);
  private Instant expiry = Instant.EPOCH.plusSeconds(3_600);
  private boolean keyWithdrawn;

  private Mono<Jwt> decode(String token) {
    signaturesChecked.incrementAndGet();
    return keyWithdrawn || !time.wallClock().instant().isBefore(expiry)
        ? Mono.error(new BadJwtException("refused"))
        : Mono.just(
            Jwt.withTokenValue(token)
                .header("alg", "RS256")
                .subject(token)
                .expiresAt(expiry)
                .build());
  }

  private CompletableFuture<String> userAfter(long seconds, String token) {
    clock.advanceTimeBy(Duration.ofSeconds(seconds));
    return verifier.verify(token).map(Identity::name).toFuture();
  }

  @Test
  void eachTokenIsCheckedOnceInABurst() {
    assertThat(userAfter(0, "ann")).isCompletedWithValue("ann");
    assertThat(userAfter(1, "bob")).isCompletedWithValue("bob");
    assertThat(userAfter(1, "ann")).isCompletedWithValue("ann");
    assertThat(signaturesChecked).hasValue(2);
  }

  @Test
  void aTokenIsNotRememberedPastItsExpiry() {
    expiry = Instant.EPOCH.plusSeconds(3);
    assertThat(userAfter(0, "ann")).isCompletedWithValue("ann");
    assertThat(userAfter(3, "ann")).isCompletedExceptionally();
  }

  @Test
  void useDoesNotKeepATokenOfAWithdrawnKeyAlive() {
    assertThat(userAfter(0, "ann")).isCompletedWithValue("ann");
    keyWithdrawn = true;
    assertThat(userAfter(9, "ann")).isCompletedWithValue("ann");
    assertThat(userAfter(1, "ann")).isCompletedExceptionally();
  }
}
