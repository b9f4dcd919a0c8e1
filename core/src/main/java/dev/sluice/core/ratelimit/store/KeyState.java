package dev.sluice.core.ratelimit.store;

import dev.sluice.core.internal.store.MemoryTable;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.algorithm.Bucket;
import dev.sluice.core.ratelimit.algorithm.SlidingWindow;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import dev.sluice.core.ratelimit.store.StoreRequest.Ban;
import dev.sluice.core.ratelimit.store.StoreRequest.OutageCharge;
import dev.sluice.core.ratelimit.store.StoreRequest.Refund;
import dev.sluice.core.ratelimit.store.StoreResult.LimitState;
import dev.sluice.core.ratelimit.store.StoreResult.OtherLeases;
import java.util.ArrayList;
import java.util.List;

/**
 * One key's buckets and ban in memory, for the memory store and for the fallback in an outage. It
 * answers as acquire.lua does, but grants no leases. It is not thread-safe.
 */
public final class KeyState implements MemoryTable.Expiring {
  private static final long BYTES_PER_BUCKET = 96;
  private static final long BYTES_PER_LOG_ENTRY = 88;

  /** In a full table, a log gets one entry for each half of its period. */
  private static final int FULL_TABLE_LOG_SLOTS = 2;

  /** What a log can still add in a full table, and therefore pays for in advance. */
  private static final int RESERVED_LOG_ENTRIES = 2 * FULL_TABLE_LOG_SLOTS + 1;

  /** A bucket, and the limit under which it is used. */
  private record Entry(Limit limit, Bucket bucket) {
    long available() {
      return bucket.available(limit);
    }

    void spend(long tokens, long nowMicros) {
      bucket.spend(limit, tokens, nowMicros);
    }

    long microsUntilAvailable(long tokens, long nowMicros) {
      return bucket.microsUntilAvailable(limit, tokens, nowMicros);
    }
  }

  private final List<Entry> entries = new ArrayList<>(1);
  private long bannedUntilMicros = Long.MIN_VALUE;
  private long expiresAtMicros = Long.MIN_VALUE;

  // The receipt of the last outage charge. Only one process uses this state.
  private long chargeId;
  private long chargedTotal;

  /** {@code nowMicros} is on the wall clock, here and below. */
  public StoreResult execute(StoreRequest request, long nowMicros) {
    return execute(request, request.key().limits(), nowMicros);
  }

  /** Executes the request under other limits than its key's. */
  public StoreResult execute(StoreRequest request, List<Limit> limits, long nowMicros) {
    List<Entry> current = new ArrayList<>(limits.size());
    for (Limit limit : limits) {
      current.add(advance(limit, nowMicros));
    }
    int admitted = 0;
    long refusedCost = 0;
    if (request instanceof Acquire acquire) {
      charge(current, acquire.charge(), nowMicros);
      admitted = bannedForMicros(nowMicros) > 0 ? 0 : admit(current, acquire.costs(), nowMicros);
      refusedCost = acquire.firstRefusedCost(admitted);
    } else if (request instanceof Refund refund) {
      current.forEach(entry -> refund(entry.bucket, entry.limit, refund, nowMicros));
    } else if (request instanceof Ban ban) {
      bannedUntilMicros = nowMicros + ban.durationMicros();
      expiresAtMicros = Math.max(expiresAtMicros, bannedUntilMicros);
    }

    List<LimitState> states = new ArrayList<>(current.size());
    for (Entry entry : current) {
      long fullIn = entry.microsUntilAvailable(entry.limit.burst(), nowMicros);
      long retryIn = refusedCost > 0 ? entry.microsUntilAvailable(refusedCost, nowMicros) : 0;
      states.add(new LimitState(entry.available(), fullIn, retryIn));
      expiresAtMicros = Math.max(expiresAtMicros, nowMicros + fullIn);
    }
    return new StoreResult(
        admitted, 0, OtherLeases.INSUFFICIENT, bannedForMicros(nowMicros), states);
  }

  /** Spends what is needed so that at most {@code available} tokens were left at that time. */
  public void lowerTo(long available, Limit limit, long atMicros) {
    Entry entry = advance(limit, atMicros);
    entry.spend(Math.max(0, entry.available() - available), atMicros);
  }

  public long used(Limit limit, long nowMicros) {
    return limit.burst() - advance(limit, nowMicros).available();
  }

  /** See {@link SlidingWindow#coarsen}. */
  public void coarsenLogs(int slots) {
    for (Entry entry : entries) {
      if (entry.bucket instanceof SlidingWindow window) {
        window.coarsen(entry.limit, slots);
      }
    }
  }

  /** Works on a copy, since the limits may be another plan's, which refill at another rate. */
  Inspection inspect(List<Limit> limits, long nowMicros) {
    KeyState copy = new KeyState();
    for (Entry entry : entries) {
      copy.entries.add(new Entry(entry.limit, entry.bucket.copy(entry.limit.algorithm())));
    }
    List<Inspection.Balance> balances = new ArrayList<>();
    for (Limit limit : limits) {
      Entry entry = copy.advance(limit, nowMicros);
      long fullIn = entry.microsUntilAvailable(limit.burst(), nowMicros);
      balances.add(new Inspection.Balance(entry.available(), 0, fullIn));
    }
    return new Inspection(bannedForMicros(nowMicros), balances);
  }

  @Override
  public long expiresAt() {
    return expiresAtMicros;
  }

  @Override
  public long extraBytes() {
    long bytes = BYTES_PER_BUCKET * Math.max(0, entries.size() - 1);
    for (Entry entry : entries) {
      if (entry.bucket instanceof SlidingWindow window) {
        bytes += BYTES_PER_LOG_ENTRY * (window.logSize() + RESERVED_LOG_ENTRIES);
      }
    }
    return bytes;
  }

  @Override
  public void shrink() {
    coarsenLogs(FULL_TABLE_LOG_SLOTS);
  }

  private void charge(List<Entry> current, OutageCharge charge, long nowMicros) {
    if (!charge.isNone()) {
      long receipt = charge.id() == chargeId ? chargedTotal : 0;
      for (int i = 0; i < current.size(); i++) {
        current.get(i).spend(charge.tokens(i, receipt), nowMicros);
      }
      chargeId = charge.id();
      chargedTotal = Math.max(receipt, charge.total());
    }
  }

  private long bannedForMicros(long nowMicros) {
    return bannedUntilMicros > nowMicros ? bannedUntilMicros - nowMicros : 0;
  }

  private Entry advance(Limit limit, long nowMicros) {
    Bucket bucket = bucketFor(limit, nowMicros);
    bucket.advance(limit, nowMicros);
    return new Entry(limit, bucket);
  }

  private Bucket bucketFor(Limit limit, long nowMicros) {
    for (Entry entry : entries) {
      if (entry.limit.sharesCountWith(limit)) {
        return entry.bucket;
      }
    }
    Bucket created = Bucket.create(limit.algorithm(), nowMicros);
    entries.add(new Entry(limit, created));
    return created;
  }

  private static int admit(List<Entry> entries, List<Long> costs, long nowMicros) {
    long available = Long.MAX_VALUE;
    for (Entry entry : entries) {
      available = Math.min(available, entry.available());
    }
    int admitted = 0;
    long spent = 0;
    while (admitted < costs.size() && spent + costs.get(admitted) <= available) {
      spent += costs.get(admitted++);
    }
    for (Entry entry : entries) {
      entry.spend(spent, nowMicros);
    }
    return admitted;
  }

  static void refund(Bucket bucket, Limit limit, Refund refund, long nowMicros) {
    if (refund.tokens() > 0) {
      bucket.refund(
          limit,
          refund.tokens(),
          nowMicros - refund.maxAgeMicros(),
          nowMicros - refund.minAgeMicros());
    } else {
      bucket.spend(limit, -refund.tokens(), nowMicros);
    }
  }
}
