package dev.sluice.gateway.warmup;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.store.LimitStore;
import dev.sluice.core.ratelimit.store.MemoryLimitStore;
import dev.sluice.core.ratelimit.store.StoreRequest;
import dev.sluice.core.ratelimit.store.StoreResult;
import java.util.List;
import java.util.function.BiConsumer;
import reactor.core.publisher.Mono;

/**
 * Stands in for Redis, so that requests take the local tier, which the memory store bypasses. It
 * answers from another thread, and grants the leases that fit without counting them.
 */
final class LeasingStore implements LimitStore {
  private final LimitStore counts;
  private final Time time;

  LeasingStore(Time time) {
    this.counts = new MemoryLimitStore(time);
    this.time = time;
  }

  @Override
  public Mono<StoreResult> execute(StoreRequest request) {
    return counts
        .execute(request)
        .map(result -> withLease(request, result))
        .subscribeOn(time.scheduler());
  }

  private static StoreResult withLease(StoreRequest request, StoreResult result) {
    long wanted = request instanceof StoreRequest.Acquire acquire ? acquire.lease().tokens() : 0;
    boolean fits = result.limits().stream().allMatch(limit -> limit.available() >= wanted);
    return new StoreResult(
        result.admitted(), fits ? wanted : 0, result.otherLeases(), 0, result.limits());
  }

  @Override
  public boolean isShared() {
    return true;
  }

  @Override
  public void listen(BiConsumer<Signal, String> listener) {}

  @Override
  public int instances() {
    return 1;
  }

  @Override
  public Mono<Inspection> inspect(String id, List<Limit> limits) {
    return counts.inspect(id, limits);
  }

  @Override
  public Mono<Void> reset(String id) {
    return counts.reset(id);
  }
}
