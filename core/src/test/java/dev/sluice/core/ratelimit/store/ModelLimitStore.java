package dev.sluice.core.ratelimit.store;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.algorithm.LeasedBucket;
import dev.sluice.core.ratelimit.algorithm.LeasedBucket.LeaseRecord;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseRequest;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseReturn;
import dev.sluice.core.ratelimit.store.StoreRequest.OutageCharge;
import dev.sluice.core.ratelimit.store.StoreRequest.Refund;
import dev.sluice.core.ratelimit.store.StoreRequest.ReturnLease;
import dev.sluice.core.ratelimit.store.StoreResult.LimitState;
import dev.sluice.core.ratelimit.store.StoreResult.OtherLeases;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import reactor.core.publisher.Mono;

/**
 * A Java model of acquire.lua, with leases and signals, so that simulations can run on virtual
 * time. {@code LimitStoreTest} holds the script to the same results. A key's limits must not
 * change, and it supports no bans or admin operations.
 */
public final class ModelLimitStore implements LimitStore {
  private interface LeaseTest extends BiPredicate<LeasedBucket, LeaseRecord> {}

  private final Map<BucketKey, List<LeasedBucket>> keys = new HashMap<>();
  private final List<BiConsumer<Signal, String>> listeners = new CopyOnWriteArrayList<>();
  private final Map<Long, Long> receipts = new HashMap<>();
  private final Time time;

  public ModelLimitStore(Time time) {
    this.time = time;
  }

  @Override
  public Mono<StoreResult> execute(StoreRequest request) {
    return Mono.fromSupplier(
        () -> {
          Set<Signal> signals = EnumSet.noneOf(Signal.class);
          StoreResult result = execute(request, signals);
          signals.forEach(
              signal -> listeners.forEach(each -> each.accept(signal, request.key().id())));
          return result;
        });
  }

  private synchronized StoreResult execute(StoreRequest request, Set<Signal> signals) {
    long now = time.epochMicros();
    List<LeasedBucket> buckets =
        keys.computeIfAbsent(
            request.key(),
            key -> key.limits().stream().map(limit -> new LeasedBucket(limit, now)).toList());
    LeaseReturn returned =
        request instanceof Acquire acquire
            ? acquire.previousLease()
            : request instanceof ReturnLease returnLease ? returnLease.lease() : LeaseReturn.NONE;
    buckets.forEach(bucket -> bucket.advance(now, returned.leaseId()));
    if (request instanceof Acquire acquire) {
      return acquire(buckets, acquire, now, signals);
    } else if (request instanceof ReturnLease returnLease) {
      endLease(buckets, returnLease.lease(), now, signals);
    } else if (request instanceof Refund refund) {
      buckets.forEach(bucket -> KeyState.refund(bucket.spent, bucket.limit, refund, now));
      if (refund.tokens() > 0) {
        signals.add(Signal.TOKENS_RETURNED);
      } else if (refund.tokens() < 0) {
        recallIf(
            buckets,
            now,
            signals,
            (bucket, lease) ->
                bucket.isExclusive(lease, LeaseRequest.NONE)
                    || bucket.isStale(lease, 0, now)
                    || bucket.hasLongHistory());
      }
    } else {
      throw new UnsupportedOperationException(request.toString());
    }
    return new StoreResult(0, 0, OtherLeases.INSUFFICIENT, 0, states(buckets, 0, now));
  }

  private StoreResult acquire(
      List<LeasedBucket> buckets, Acquire request, long now, Set<Signal> signals) {
    long timeout = request.lease().recallTimeoutMicros();
    LeaseTest awaited = (bucket, lease) -> lease.recalledWithin(timeout, now);
    LeaseTest exclusive = (bucket, lease) -> bucket.isExclusive(lease, request.lease());
    boolean recallPending = any(buckets, awaited);
    endLease(buckets, request.previousLease(), now, signals);

    boolean takes = charge(buckets, request.charge(), now) || !request.costs().isEmpty();
    boolean recalled = takes && recallIf(buckets, now, signals, exclusive);
    boolean mustWait = takes && any(buckets, awaited.and(exclusive));
    int admitted = mustWait ? 0 : admit(buckets, request.costs(), now);
    long refused = request.firstRefusedCost(admitted);
    long size = admitted > 0 && refused == 0 && !recallPending ? leaseSize(buckets, request) : 0;

    boolean wouldCover =
        refused > 0
            && buckets.stream().allMatch(bucket -> bucket.available() + bucket.leased() >= refused);
    boolean awaits = wouldCover && timeout > 0;
    recalled |=
        takes
            && recallIf(
                buckets,
                now,
                signals,
                (bucket, lease) ->
                    awaits || bucket.isStale(lease, size, now) || bucket.hasLongHistory());
    long leased = recalled ? 0 : size;
    if (leased > 0) {
      buckets.forEach(bucket -> bucket.grant(request.lease(), leased, now));
    }
    OtherLeases others = wouldCover ? OtherLeases.HELD : OtherLeases.INSUFFICIENT;
    if (mustWait || (awaits && any(buckets, awaited))) {
      others = OtherLeases.RECALLED;
    }
    return new StoreResult(admitted, leased, others, 0, states(buckets, refused, now));
  }

  private static void endLease(
      List<LeasedBucket> buckets, LeaseReturn lease, long now, Set<Signal> signals) {
    for (int i = 0; i < buckets.size() && !lease.isNone(); i++) {
      long refillStart = now - lease.refillAgesMicros().get(i);
      long firstHalfStart = now - lease.firstHalfAgesMicros().get(i);
      if (buckets.get(i).end(lease.leaseId(), lease.unspent(), refillStart, firstHalfStart, now)) {
        signals.add(Signal.TOKENS_RETURNED);
      }
    }
  }

  /** Returns whether any of it was new. */
  private boolean charge(List<LeasedBucket> buckets, OutageCharge charge, long now) {
    long receipt = receipts.getOrDefault(charge.id(), 0L);
    for (int i = 0; i < buckets.size() && !charge.isNone(); i++) {
      buckets.get(i).spent.spend(buckets.get(i).limit, charge.tokens(i, receipt), now);
    }
    receipts.merge(charge.id(), charge.total(), Math::max);
    return charge.total() > Math.max(receipt, charge.confirmed());
  }

  private static int admit(List<LeasedBucket> buckets, List<Long> costs, long now) {
    long available = buckets.stream().mapToLong(LeasedBucket::available).min().orElseThrow();
    int admitted = 0;
    long spent = 0;
    while (admitted < costs.size() && spent + costs.get(admitted) <= available) {
      spent += costs.get(admitted++);
    }
    for (LeasedBucket bucket : buckets) {
      bucket.spent.spend(bucket.limit, spent, now);
    }
    return admitted;
  }

  private static long leaseSize(List<LeasedBucket> buckets, Acquire request) {
    long max =
        buckets.stream().mapToLong(bucket -> bucket.maxLease(request.lease())).min().orElseThrow();
    long tokens = Math.min(request.lease().tokens(), max);
    return tokens < request.costs().get(request.costs().size() - 1) ? 0 : tokens;
  }

  private static boolean recallIf(
      List<LeasedBucket> buckets, long now, Set<Signal> signals, LeaseTest test) {
    boolean recalls =
        any(buckets, (bucket, lease) -> !lease.isRecalled() && test.test(bucket, lease));
    if (recalls) {
      buckets.forEach(bucket -> bucket.leases.forEach(lease -> lease.recall(now)));
      signals.add(Signal.RECALL);
    }
    return recalls;
  }

  private static boolean any(
      List<LeasedBucket> buckets, BiPredicate<LeasedBucket, LeaseRecord> test) {
    return buckets.stream()
        .anyMatch(bucket -> bucket.leases.stream().anyMatch(lease -> test.test(bucket, lease)));
  }

  private static List<LimitState> states(List<LeasedBucket> buckets, long refused, long now) {
    return buckets.stream()
        .map(
            bucket ->
                new LimitState(
                    bucket.available(),
                    bucket.microsUntilAvailable(bucket.limit.burst(), now),
                    refused > 0 ? bucket.microsUntilAvailable(refused, now) : 0))
        .toList();
  }

  @Override
  public Mono<Inspection> inspect(String id, List<Limit> limits) {
    return Mono.error(new UnsupportedOperationException("inspect"));
  }

  @Override
  public Mono<Void> reset(String id) {
    return Mono.error(new UnsupportedOperationException("reset"));
  }

  @Override
  public boolean isShared() {
    return true;
  }

  @Override
  public void listen(BiConsumer<Signal, String> listener) {
    listeners.add(listener);
  }

  @Override
  public int instances() {
    return 1;
  }
}
