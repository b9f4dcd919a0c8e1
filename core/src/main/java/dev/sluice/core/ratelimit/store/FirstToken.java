package dev.sluice.core.ratelimit.store;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of a request for one token, if Redis has no state for its key. That is the usual call
 * for a rare key, since a state expires once its buckets are full again.
 *
 * <p>Under token buckets this outcome does not depend on the time, so it is worked out here, and
 * the script only has to store it.
 *
 * @param ttlMillis of the new state
 */
record FirstToken(StoreResult result, long ttlMillis) {
  /** As in key-state.lua. */
  private static final long TTL_MARGIN_MILLIS = 1_000;

  /** Returns null for any other request, and for one that would be refused. */
  static @Nullable FirstToken of(StoreRequest request) {
    if (!(request instanceof Acquire acquire && asksOnlyForOneToken(acquire))) {
      return null;
    }
    for (Limit limit : request.key().limits()) {
      if (limit.algorithm() != Algorithm.TOKEN_BUCKET) {
        return null;
      }
    }
    KeyState state = new KeyState();
    StoreResult result = state.execute(request, 0);
    long fullInMillis = (state.expiresAt() + Time.MILLISECOND - 1) / Time.MILLISECOND;
    return result.admitted() == 0 ? null : new FirstToken(result, fullInMillis + TTL_MARGIN_MILLIS);
  }

  private static boolean asksOnlyForOneToken(Acquire request) {
    return request.costs().size() == 1
        && request.costs().get(0) == 1
        && request.lease().tokens() == 0
        && request.previousLease().isNone()
        && request.charge().isNone();
  }
}
