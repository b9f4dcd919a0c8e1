package dev.sluice.idempotency;

import dev.sluice.key.KeySource;
import dev.sluice.lease.Watchdog;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;

/**
 * The arguments of one Idempotency filter.
 *
 * @param scope whose records they are; null for the verified user's, if there is one
 * @param ttl in microseconds
 */
record IdempotencySettings(
    String name,
    boolean required,
    @Nullable KeySource scope,
    Set<HttpMethod> methods,
    Set<Integer> releaseOn,
    OnUnknown onUnknown,
    long ttl,
    Watchdog.Terms terms) {

  enum OnUnknown {
    REFUSE,
    RETRY
  }
}
