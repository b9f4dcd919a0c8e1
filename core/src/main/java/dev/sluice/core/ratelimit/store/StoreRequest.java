package dev.sluice.core.ratelimit.store;

import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** One atomic operation of a {@link LimitStore} on one key. */
public sealed interface StoreRequest {
  BucketKey key();

  /** An id for a lease or a charge. It is small enough for Lua's numbers. */
  static long newId() {
    return ThreadLocalRandom.current().nextLong(1, 1L << 48);
  }

  /**
   * Ends the previous lease, applies the charge, admits requests in order up to the first that does
   * not fit, and grants a new lease if all were admitted.
   *
   * @param costs of the waiting requests, cheapest first; there may be none
   */
  record Acquire(
      BucketKey key,
      List<Long> costs,
      LeaseRequest lease,
      LeaseReturn previousLease,
      OutageCharge charge)
      implements StoreRequest {

    /** One request, with no lease. */
    public Acquire(BucketKey key, long cost) {
      this(key, List.of(cost), LeaseRequest.NONE, LeaseReturn.NONE, OutageCharge.NONE);
    }

    /** The cost of the first request that was refused, if so many were admitted; or 0. */
    public long firstRefusedCost(int admitted) {
      return admitted < costs.size() ? costs.get(admitted) : 0;
    }
  }

  /** Ends a lease. */
  record ReturnLease(BucketKey key, LeaseReturn lease) implements StoreRequest {}

  /**
   * Corrects an earlier charge. The store has its own clock, so it is told the charge's age: at
   * most the time since it was requested, and at least the time since it was confirmed.
   *
   * @param tokens to give back; or, if negative, to charge on top, into debt if need be
   */
  record Refund(BucketKey key, long tokens, long maxAgeMicros, long minAgeMicros)
      implements StoreRequest {}

  /** Refuses the key for a time. */
  record Ban(BucketKey key, long durationMicros) implements StoreRequest {}

  /**
   * Asks for tokens beyond what the waiting requests need.
   *
   * @param recallTimeoutMicros how long the caller would wait for other leases to be recalled; 0
   *     recalls none
   * @param processes how many may want a shared lease
   * @param mayBeExclusive whether the caller believes that it alone uses the key
   * @param longLived whether the lease is for 30 s instead of 5 s
   */
  record LeaseRequest(
      long leaseId,
      long tokens,
      long recallTimeoutMicros,
      int processes,
      boolean mayBeExclusive,
      boolean longLived) {
    public static final LeaseRequest NONE = new LeaseRequest(0, 0, 0, 1, false);

    /** For a short lease. */
    public LeaseRequest(
        long leaseId,
        long tokens,
        long recallTimeoutMicros,
        int processes,
        boolean mayBeExclusive) {
      this(leaseId, tokens, recallTimeoutMicros, processes, mayBeExclusive, false);
    }
  }

  /**
   * What became of a lease. It may be sent more than once.
   *
   * @param refillAgesMicros for each limit, how long ago the refill of the spent tokens could have
   *     started
   * @param firstHalfAgesMicros the same for those in the first half of the lease, rounded up
   */
  record LeaseReturn(
      long leaseId, long unspent, List<Long> refillAgesMicros, List<Long> firstHalfAgesMicros) {
    public static final LeaseReturn NONE = new LeaseReturn(0, 0, List.of());

    /** With no earlier start for the first half. */
    public LeaseReturn(long leaseId, long unspent, List<Long> refillAgesMicros) {
      this(leaseId, unspent, refillAgesMicros, refillAgesMicros);
    }

    public boolean isNone() {
      return leaseId == 0;
    }
  }

  /**
   * What one process has spent without the store. The store keeps a receipt of the highest total
   * that it has seen under the id, so it may be sent more than once. Each limit is charged
   *
   * <pre>min(total - max(confirmed, receipt), stillUsed)</pre>
   *
   * @param confirmed the part of the total that the store is known to have charged
   * @param stillUsed for each limit, what is used of the process's share now. Tokens beyond that
   *     have been refilled, or belong to a window that has ended
   */
  record OutageCharge(long id, long confirmed, long total, List<Long> stillUsed) {
    public static final OutageCharge NONE = new OutageCharge(0, 0, 0, List.of());

    public boolean isNone() {
      return id == 0;
    }

    /** What to charge one limit, given the store's receipt. */
    public long tokens(int limitIndex, long receipt) {
      return Math.max(0, Math.min(total - Math.max(confirmed, receipt), stillUsed.get(limitIndex)));
    }
  }
}
