package dev.sluice.core.lock.store;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.store.MemoryTable;
import dev.sluice.core.lock.internal.LockStore;
import dev.sluice.core.lock.internal.PermitRequest;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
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
    final Map<String, Long> leaseEndMicrosByOwner = new HashMap<>(2);
    boolean contended;
    @Nullable Subject subject;
    long fencingToken;
    long grantedAtMicros;

    @Override
    public long expiresAt() {
      return leaseEndMicrosByOwner.isEmpty()
          ? Long.MIN_VALUE / 2
          : Collections.max(leaseEndMicrosByOwner.values());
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
          if (state.leaseEndMicrosByOwner.size() >= request.permits()) {
            state.contended |= request.waitMicros() > 0;
            return new Busy(Collections.min(state.leaseEndMicrosByOwner.values()) - now);
          }
          state.leaseEndMicrosByOwner.put(owner, now + request.leaseConfig().leaseMicros());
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
        (state, now) ->
            state.leaseEndMicrosByOwner.replace(owner, now + request.leaseConfig().leaseMicros())
                != null);
  }

  @Override
  public Mono<Boolean> release(PermitRequest request, String owner) {
    return update(
        request.id(),
        (state, now) -> {
          boolean contended = state.leaseEndMicrosByOwner.remove(owner) != null && state.contended;
          state.contended &= !contended;
          return contended;
        });
  }

  @Override
  public Flux<HeldLock> heldLocks() {
    return Flux.defer(() -> Flux.fromIterable(table.keys()))
        .concatMap(
            id ->
                update(
                    id,
                    (state, now) ->
                        state.leaseEndMicrosByOwner.values().stream()
                            .map(
                                end ->
                                    new HeldLock(
                                        requireNonNull(state.subject),
                                        state.fencingToken,
                                        now - state.grantedAtMicros,
                                        end - now))
                            .toList()))
        .flatMapIterable(held -> held);
  }

  @Override
  public Mono<Revocation> revoke(String id, long fencingToken) {
    return update(
        id,
        (state, now) -> {
          if (state.leaseEndMicrosByOwner.isEmpty()) {
            return Revocation.NOT_HELD;
          }
          if (fencingToken != ANY_GRANT && fencingToken != state.fencingToken) {
            return Revocation.OTHER_GRANT;
          }
          state.leaseEndMicrosByOwner.clear();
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
                  state.leaseEndMicrosByOwner.values().removeIf(end -> end <= now);
                  return change.apply(state, now);
                }));
  }

  @Override
  public void onAvailable(Consumer<String> listener) {}
}
