package dev.sluice.lock;

import dev.sluice.config.Time;
import dev.sluice.store.MemoryTable;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/** Permits in this process, whose one {@link Semaphore} needs no hints. */
final class MemorySemaphoreStore implements SemaphoreStore {
  private final MemoryTable<Holders> table;
  private final AtomicLong lastToken = new AtomicLong();
  private final Time time;

  private static final class Holders implements MemoryTable.Expiring {
    final Map<String, Long> leaseEnds = new HashMap<>(2);
    boolean wanted;

    @Override
    public long expiresAt() {
      return leaseEnds.isEmpty() ? Long.MIN_VALUE / 2 : Collections.max(leaseEnds.values());
    }
  }

  MemorySemaphoreStore(Time time) {
    this.table = new MemoryTable<>(time, Holders::new);
    this.time = time;
  }

  @Override
  public Mono<Attempt> acquire(Claim claim, String owner) {
    return update(
        claim,
        (holders, now) -> {
          if (holders.leaseEnds.size() >= claim.permits()) {
            holders.wanted |= claim.patience() > 0;
            return new Busy(Collections.min(holders.leaseEnds.values()) - now);
          }
          holders.leaseEnds.put(owner, now + claim.terms().lease());
          return new Granted(lastToken.updateAndGet(last -> Math.max(last + 1, now)));
        });
  }

  @Override
  public Mono<Boolean> renew(Claim claim, String owner) {
    return update(
        claim,
        (holders, now) -> holders.leaseEnds.replace(owner, now + claim.terms().lease()) != null);
  }

  @Override
  public Mono<Boolean> release(Claim claim, String owner) {
    return update(
        claim,
        (holders, now) -> {
          boolean wanted = holders.leaseEnds.remove(owner) != null && holders.wanted;
          holders.wanted &= !wanted;
          return wanted;
        });
  }

  private <R> Mono<R> update(Claim claim, BiFunction<Holders, Long, R> change) {
    return Mono.fromSupplier(
        () ->
            table.update(
                claim.id(),
                holders -> {
                  long now = time.epochMicros();
                  holders.leaseEnds.values().removeIf(end -> end <= now);
                  return change.apply(holders, now);
                }));
  }

  @Override
  public void listen(Consumer<String> listener) {}
}
