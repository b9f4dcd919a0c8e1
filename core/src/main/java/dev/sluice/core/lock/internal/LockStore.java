package dev.sluice.core.lock.internal;

import dev.sluice.core.internal.key.Subject;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A store of locks, with the operations of the admin API. */
public interface LockStore extends SemaphoreStore {
  /** No grant has this fencing token. */
  long ANY_GRANT = 0;

  /** What came of a forced release. Where several stores answer, the last in this order holds. */
  enum Revocation {
    NOT_HELD,
    OTHER_GRANT,
    RELEASED
  }

  /** A lock that has an owner. */
  record HeldLock(Subject subject, long fencingToken, long heldForMicros, long expiresInMicros) {}

  Flux<HeldLock> heldLocks();

  /**
   * Frees a lock regardless of its owner, if its grant has this token or that is {@link
   * #ANY_GRANT}.
   */
  Mono<Revocation> revoke(String id, long fencingToken);
}
