package dev.sluice.auth;

import static dev.sluice.auth.CredentialVerifier.unauthorized;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.BadJWSException;
import com.nimbusds.jwt.proc.BadJWTException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.Identity;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtValidationException;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;
import reactor.core.publisher.Mono;

/**
 * Turns a bearer JWT into its user, or into a {@link RefusalException} that gives the reason.
 *
 * <p>Checking a signature costs about as much as the rest of a request, so a good token is
 * remembered for a few seconds, and never past its expiry.
 */
final class JwtVerifier {
  static final Duration REMEMBERED_FOR = Duration.ofSeconds(10);

  /** The decoder may have to fetch the issuer's keys. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /** The total length of the remembered tokens. Their claims take a few times as many bytes. */
  private static final long MAX_REMEMBERED_CHARS = 4_000_000;

  private record Verified(Identity user, Instant expiresAt, int tokenChars) {}

  private final ReactiveJwtDecoder decoder;
  private final JwtSettings settings;
  private final Time time;
  private final Cache<String, Verified> byTokenHash;

  JwtVerifier(ReactiveJwtDecoder decoder, JwtSettings settings, Time time) {
    this.decoder = decoder;
    this.settings = settings;
    this.time = time;
    this.byTokenHash =
        Caches.newBuilder()
            .ticker(() -> TimeUnit.MICROSECONDS.toNanos(time.micros()))
            .expireAfterWrite(REMEMBERED_FOR)
            .maximumWeight(MAX_REMEMBERED_CHARS)
            .<String, Verified>weigher((hash, verified) -> verified.tokenChars)
            .build();
  }

  Mono<Identity> verify(String token) {
    String hash = Digest.hex(token.getBytes(UTF_8));
    Verified known = byTokenHash.getIfPresent(hash);
    if (known != null && time.wallClock().instant().isBefore(known.expiresAt)) {
      return Mono.just(known.user);
    }
    return Mono.defer(() -> decoder.decode(token))
        .timeout(TIMEOUT, time.scheduler())
        .onErrorMap(JwtVerifier::refusal)
        .switchIfEmpty(Mono.error(() -> unauthorized("The token is not accepted.")))
        .map(
            jwt -> {
              Identity user = userOf(jwt);
              byTokenHash.put(
                  hash, new Verified(user, requireNonNull(jwt.getExpiresAt()), token.length()));
              return user;
            });
  }

  private Identity userOf(Jwt jwt) {
    if (jwt.getExpiresAt() == null) {
      throw unauthorized("The token has no exp claim.");
    }
    List<String> audiences = requireNonNullElse(jwt.getAudience(), List.of());
    if (!settings.audiences().isEmpty() && Collections.disjoint(audiences, settings.audiences())) {
      throw unauthorized("The token's aud claim does not name this service.");
    }
    Object claim = jwt.getClaims().get(settings.userClaim());
    String user = claim instanceof String || claim instanceof Number ? claim.toString() : "";
    if (user.isBlank()) {
      throw unauthorized("The token has no " + settings.userClaim() + " claim to name its user.");
    }
    return new Identity(user, jwt.getClaims());
  }

  private static RefusalException refusal(Throwable failure) {
    if (failure instanceof JwtValidationException) {
      return unauthorized("The token is not valid: " + failure.getMessage());
    }
    // The decoder casts the header of an encrypted token to that of a signed one.
    if (failure instanceof BadJwtException || failure.getCause() instanceof ClassCastException) {
      return unauthorized(reasonOf(failure));
    }
    return new RefusalException(
            Problem.unavailable("The issuer's keys cannot be fetched. Try again."))
        .because(failure);
  }

  /** The decoder's own messages can quote the token, which must stay out of the log. */
  private static String reasonOf(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause instanceof BadJWSException) {
      return "The token's signature is invalid.";
    }
    if (cause instanceof BadJOSEException && !(cause instanceof BadJWTException)) {
      return "The token is not signed with one of the issuer's current keys.";
    }
    return String.valueOf(failure.getMessage()).startsWith("Unsupported algorithm")
        ? "The token's algorithm is not accepted."
        : "The token is not a well-formed signed JWT.";
  }
}
