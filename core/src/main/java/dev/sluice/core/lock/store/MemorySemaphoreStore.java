package dev.sluice.core.lock.store;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.store.MemoryTable;
import dev.sluice.core.lock.internal.LockStore;
import dev.sluice.core.lock.internal.PermitRequest;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Permits in this process. Its only client sees every release, so it sends no signals. */
public final class MemorySemaphoreStore implements LockStore {
  private final MemoryTable<SemaphoreState> table;
  private final AtomicLong lastToken = new AtomicLong();
  private final Time time;

  private static final class SemaphoreState implements MemoryTable.Expiring {
    final Holders holders = new Holders();
    boolean contended;
    @Nullable Subject subject;
    long fencingToken;
    long grantedAtMicros;

    /** A lock has one holder at most. */
    Optional<HeldLock> heldLock(long nowMicros) {
      return holders.count() == 0
          ? Optional.empty()
          : Optional.of(
              new HeldLock(
                  requireNonNull(subject),
                  fencingToken,
                  nowMicros - grantedAtMicros,
                  expiresAt() - nowMicros));
    }

    @Override
    public long expiresAt() {
      return holders.count() == 0 ? Long.MIN_VALUE / 2 : holders.lastLeaseEndMicros();
    }
  }

  public MemorySemaphoreStore(Time time) {
    this.table = new MemoryTable<>(time, SemaphoreState::new);
    this.time = time;
  }

  @Override
  public Mono<AcquireResult> acquire(PermitRequest request, String owner) {
    return update(
        request.id(),
        (state, now) -> {
          if (state.holders.count() >= request.permits()) {
            state.contended |= request.waitMicros() > 0;
            return new Busy(state.holders.firstLeaseEndMicros() - now);
          }
          state.holders.put(owner, now + request.leaseConfig().leaseMicros());
          state.subject = request.subject();
          state.grantedAtMicros = now;
          state.fencingToken = lastToken.updateAndGet(last -> Math.max(last + 1, now));
          return new Granted(state.fencingToken);
        });
  }

  @Override
  public Mono<Boolean> renew(PermitRequest request, String owner) {
    return update(
        request.id(),
        (state, now) -> {
          boolean held = state.holders.remove(owner);
          if (held) {
            state.holders.put(owner, now + request.leaseConfig().leaseMicros());
          }
          return held;
        });
  }

  @Override
  public Mono<Boolean> release(PermitRequest request, String owner) {
    return update(
        request.id(),
        (state, now) -> {
          boolean contended = state.holders.remove(owner) && state.contended;
          state.contended &= !contended;
          return contended;
        });
  }

  @Override
  public Flux<HeldLock> heldLocks() {
    return Flux.defer(() -> Flux.fromIterable(table.keys()))
        .concatMap(id -> update(id, SemaphoreState::heldLock))
        .filter(Optional::isPresent)
        .map(Optional::orElseThrow);
  }

  @Override
  public Mono<Revocation> revoke(String id, long fencingToken) {
    return update(
        id,
        (state, now) -> {
          if (state.holders.count() == 0) {
            return Revocation.NOT_HELD;
          }
          if (fencingToken != ANY_GRANT && fencingToken != state.fencingToken) {
            return Revocation.OTHER_GRANT;
          }
          state.holders.removeEndedBy(Long.MAX_VALUE);
          return Revocation.RELEASED;
        });
  }

  private <R> Mono<R> update(String id, BiFunction<SemaphoreState, Long, R> change) {
    return Mono.fromSupplier(
        () ->
            table.update(
                id,
                state -> {
                  long now = time.epochMicros();
                  state.holders.removeEndedBy(now);
                  return change.apply(state, now);
                }));
  }

  @Override
  public void onAvailable(Consumer<String> listener) {}
}
