package dev.sluice.core.ratelimit.local;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.Decision.Outcome;
import dev.sluice.core.ratelimit.Decision.Tier;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseRequest;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseReturn;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tokens that the store has already charged, for this process to spend without a call or a lock.
 *
 * <h2>Invariant</h2>
 *
 * <p>A token is charged in the store before it is spent anywhere, and stays charged until its lease
 * is returned. For every limit, a request or lease is granted only if afterwards
 *
 * <pre>spent and not yet refilled + leased &lt;= burst</pre>
 *
 * <p>So a crash, a lost reply or a lost signal can waste tokens, but never admits too many.
 *
 * <h2>Size</h2>
 *
 * <p>{@link LeaseSizer} asks for a short lease (5 s) or a long one (30 s). The store (acquire.lua)
 * caps its size, to leave most tokens to others:
 *
 * <pre>
 * share   = available / (4 x (open leases + 1))
 * granted = min(wanted, available, max(share, min(50 ms of refill, burst / 4)))
 * </pre>
 *
 * <p>A fixed window has no refill term, and its leases end with the window. Sliding windows and
 * leaky buckets grant none.
 *
 * <h2>Exclusive and shared leases</h2>
 *
 * <p>Nobody else knows when a lease's tokens are spent. That makes other processes' decisions and
 * remainders wrong by up to its size, so a lease of the size above is <em>exclusive</em>: whoever
 * else asks for the key recalls it, and waits for its return. After a recall, or beside another
 * lease, the store (leases.lua) grants only <em>shared</em> ones:
 *
 * <pre>
 * pool          = burst / 50
 * part          = pool / processes, rounded up
 * from pool     = min(part, pool - what others hold, counting a part for each at most)
 * from headroom = min(2 x part, burst / 25 - spent and not yet refilled - leased)
 * granted       = min(the size above, max(from pool, from headroom), burst / 25 - leased)
 * </pre>
 *
 * <p>So shared leases together hold 2% of the burst, or 4% if next to nothing was used when they
 * were granted. The store (recalls.lua) recalls them once a holder's idea of what is left is 4% of
 * the burst too high.
 *
 * <h2>Example</h2>
 *
 * <p>Under {@code 1000/day}, a process was asked for 60 tokens in the 2 s since its last call, so
 * it wants 60 x 5 / 2 = 150. The store has 800 available and no other lease open: the share is 800
 * / 4 = 200. It grants 150, which leaves 650. The process spends 120 and returns 30 after 5 s,
 * which makes 680. Had it crashed, the store would have counted all 150 as spent after 7 s.
 *
 * <h2>Refill</h2>
 *
 * <p>A token bucket refills spent tokens one after another, and none before it was spent: that is
 * what bounds any span to burst + rate x span. The store does not know when a leased token is
 * spent, so it refills none of them until the lease is returned. To keep that from penalising a
 * client, it records the periods in which the refill was idle meanwhile, and credits them on return
 * from the lease's refill start, which each limit has of its own:
 *
 * <pre>refill start = max over i of (time at which token i was spent - i / rate), i from 0</pre>
 *
 * <p>That is the earliest time from which a steady refill reaches no token before it was spent.
 *
 * <p>One start makes early tokens look as recent as the last, so a lease's first half has a start
 * of its own. The store's count is then ahead of an exact bucket's only by tokens that were spent
 * before some moment, in a half that was not used up by then. That is less than one part for each
 * process, so a client is refused at most 2% of the burst early.
 */
final class TokenLease {
  static final long LIFETIME_MICROS = 5 * Time.SECOND;
  static final long LONG_LIFETIME_MICROS = 30 * Time.SECOND;

  private static final long CLOSED = -1;

  /** Counted from the request, so that it ends here before it expires in the store. */
  final long expiresAtMicros;

  private final long id;
  private final StoreSnapshot grant;
  private final AtomicLong unspent;

  /** For each limit. It is raised before a token is handed out, so it is never too early. */
  private final AtomicLongArray refillStartMicros;

  /** The same for the first half of the tokens, rounded up. */
  private final AtomicLongArray firstHalfStartMicros;

  TokenLease(LeaseRequest request, StoreSnapshot grant) {
    this.id = request.leaseId();
    this.grant = grant;
    this.unspent = new AtomicLong(grant.result().leased());
    this.refillStartMicros = new AtomicLongArray(grant.limits().size());
    this.firstHalfStartMicros = new AtomicLongArray(grant.limits().size());
    long lifetime = request.longLived() ? LONG_LIFETIME_MICROS : LIFETIME_MICROS;
    for (int i = 0; i < grant.limits().size(); i++) {
      refillStartMicros.set(i, grant.requestedAtMicros());
      firstHalfStartMicros.set(i, grant.requestedAtMicros());
      if (grant.limits().get(i).algorithm() == Algorithm.FIXED_WINDOW) {
        lifetime = Math.min(lifetime, grant.state(i).fullInMicros());
      }
    }
    this.expiresAtMicros = grant.requestedAtMicros() + lifetime;
  }

  /** How many were granted. */
  long tokens() {
    return grant.result().leased();
  }

  /** Whether all its limits are windows that end when it does, so that a return would be no use. */
  boolean endsWithItsWindows() {
    long lifetime = expiresAtMicros - grant.requestedAtMicros();
    return IntStream.range(0, grant.limits().size())
        .allMatch(
            i ->
                grant.limits().get(i).algorithm() == Algorithm.FIXED_WINDOW
                    && grant.state(i).fullInMicros() == lifetime);
  }

  /** Admits a request, or returns null if this lease cannot pay for it. */
  @Nullable Decision trySpend(long cost, long nowMicros) {
    long before;
    do {
      before = unspent.get();
      if (before < cost || nowMicros >= expiresAtMicros) {
        return null;
      }
      raiseRefillStarts(tokens() - before, nowMicros);
    } while (!unspent.compareAndSet(before, before - cost));

    List<LimitStatus> statuses = new ArrayList<>(refillStartMicros.length());
    for (int i = 0; i < refillStartMicros.length(); i++) {
      statuses.add(status(i, before - cost, nowMicros));
    }
    return new BucketDecision(Outcome.ADMITTED, Tier.LOCAL, statuses, 0, grant, nowMicros);
  }

  /**
   * A token bucket has refilled since the grant, unless it was full for a while: then only this
   * lease's tokens count, from their refill start.
   */
  private LimitStatus status(int index, long left, long nowMicros) {
    Limit limit = grant.limits().get(index);
    long age = Math.max(0, nowMicros - grant.receivedAtMicros());
    long remaining = grant.state(index).available() + left;
    long fullIn = grant.state(index).fullInMicros() - age;
    if (limit.algorithm() == Algorithm.TOKEN_BUCKET) {
      long spent = tokens() - left;
      long refillAge = Math.max(0, nowMicros - refillStartMicros.get(index));
      remaining =
          Math.min(
              remaining + limit.tokensRefilledIn(age),
              limit.burst() - spent + limit.tokensRefilledIn(refillAge));
      fullIn =
          Math.max(fullIn - limit.microsToRefill(left), limit.microsToRefill(spent) - refillAge);
    }
    return new LimitStatus(limit, remaining, Math.max(0, fullIn), false);
  }

  /** Takes back tokens of an admission, if this lease paid for it and is still open. */
  @SuppressWarnings("ReferenceEquality") // A reply grants one lease.
  boolean tryRefund(BucketDecision admission, long refund) {
    if (admission.tier() != Tier.LOCAL || admission.source() != grant) {
      return false;
    }
    LongPredicate fits = before -> before != CLOSED && before + refund <= tokens();
    return fits.test(unspent.getAndUpdate(before -> fits.test(before) ? before + refund : before));
  }

  /** Ends the lease. Only its bucket calls this, once. */
  LeaseReturn close(long nowMicros) {
    long left = unspent.getAndSet(CLOSED);
    return new LeaseReturn(
        id, left, ages(refillStartMicros, nowMicros), ages(firstHalfStartMicros, nowMicros));
  }

  private static List<Long> ages(AtomicLongArray startMicros, long nowMicros) {
    List<Long> ages = new ArrayList<>(startMicros.length());
    for (int i = 0; i < startMicros.length(); i++) {
      ages.add(Math.max(0, nowMicros - startMicros.get(i)));
    }
    return ages;
  }

  private void raiseRefillStarts(long spentBefore, long nowMicros) {
    for (int i = 0; i < refillStartMicros.length(); i++) {
      Limit limit = grant.limits().get(i);
      double refillMicros = (double) spentBefore * limit.period().micros() / limit.count();
      long start = nowMicros - (long) Math.min(LONG_LIFETIME_MICROS, refillMicros);
      raise(refillStartMicros, i, start);
      if (2 * spentBefore < tokens()) {
        raise(firstHalfStartMicros, i, start);
      }
    }
  }

  private static void raise(AtomicLongArray values, int index, long atLeast) {
    if (atLeast > values.get(index)) {
      values.accumulateAndGet(index, atLeast, Math::max);
    }
  }
}
