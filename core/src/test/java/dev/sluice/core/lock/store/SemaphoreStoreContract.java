package dev.sluice.core.lock.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.lease.LeaseConfig;
import dev.sluice.core.lock.internal.LeasedPermit;
import dev.sluice.core.lock.internal.LockStore;
import dev.sluice.core.lock.internal.LockStore.Revocation;
import dev.sluice.core.lock.internal.PermitRequest;
import dev.sluice.core.lock.internal.SemaphoreStore.AcquireResult;
import dev.sluice.core.lock.internal.SemaphoreStore.Busy;
import dev.sluice.core.lock.internal.SemaphoreStore.Granted;
import dev.sluice.core.lock.internal.Semaphores;
import dev.sluice.testkit.Crowd;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** What every store of locks does. */
abstract class SemaphoreStoreContract {
  static final long LONG_MICROS = 60 * Time.SECOND;
  static final Time TIME = Time.real();

  final Subject subject =
      new Subject("a name", "a kéy", UUID.randomUUID().toString().substring(0, 22));

  abstract LockStore store();

  List<Semaphores> gateways() {
    return List.of(new Semaphores(store(), TIME), new Semaphores(store(), TIME));
  }

  PermitRequest request(int permits, long leaseMicros) {
    return new PermitRequest(
        subject, permits, new LeaseConfig(leaseMicros, LONG_MICROS), LONG_MICROS);
  }

  AcquireResult acquire(PermitRequest request, String owner) {
    return store().acquire(request, owner).block();
  }

  @Test
  void grantsNoMoreThanThePermitsAndOnlyTheOwnerCanRenewOrRelease() {
    PermitRequest request = request(2, LONG_MICROS);
    assertThat(List.of(acquire(request, "a"), acquire(request, "b")))
        .allMatch(Granted.class::isInstance);
    assertThat(store().renew(request, "c").block()).isFalse();
    assertThat(store().release(request, "c").block()).isFalse();
    assertThat(acquire(request, "c")).isInstanceOf(Busy.class);

    assertThat(store().renew(request, "a").block()).isTrue();
    assertThat(store().release(request, "a").block()).as("another request is waiting").isTrue();
    assertThat(acquire(request, "d")).isInstanceOf(Granted.class);
  }

  @Test
  void aLeaseExpiresAndCannotBeRenewedAfterwards() {
    PermitRequest request = request(1, 200 * Time.MILLISECOND);
    long first = ((Granted) acquire(request, "a")).fencingToken();
    AcquireResult next =
        await()
            .until(
                () -> acquire(request(1, LONG_MICROS), UUID.randomUUID().toString()),
                Granted.class::isInstance);

    assertThat(((Granted) next).fencingToken()).isGreaterThan(first);
    assertThat(store().renew(request, "a").block()).isFalse();
    store().release(request, "a").block();
    assertThat(acquire(request, "b")).isInstanceOf(Busy.class);
  }

  @Test
  void contendersOnSeveralGatewaysHoldItOneAtATimeWithRisingTokens() {
    List<Semaphores> gateways = gateways();
    AtomicInteger inside = new AtomicInteger();
    List<Long> tokens = new CopyOnWriteArrayList<>();
    List<Integer> otherHolders =
        Crowd.run(
            200,
            8,
            i -> {
              LeasedPermit permit =
                  gateways
                      .get(i % gateways.size())
                      .acquire(request(1, LONG_MICROS), Mono.never())
                      .block();
              int others = inside.getAndIncrement();
              tokens.add(permit.fencingToken());
              inside.decrementAndGet();
              permit.release().block();
              return others;
            });
    assertThat(otherHolders).containsOnly(0);
    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void anOperatorSeesAHeldLockAndCanFreeIt() {
    long token = ((Granted) acquire(request(1, LONG_MICROS), "a")).fencingToken();
    store().renew(request(1, 2 * LONG_MICROS), "a").block();
    assertThat(heldLocks())
        .singleElement()
        .satisfies(
            held -> {
              assertThat(held.fencingToken()).isEqualTo(token);
              assertThat(held.expiresInMicros()).isBetween(LONG_MICROS, 2 * LONG_MICROS);
            });

    assertThat(store().revoke(subject.stateId(), token - 1).block())
        .isEqualTo(Revocation.OTHER_GRANT);
    assertThat(store().revoke(subject.stateId(), token).block()).isEqualTo(Revocation.RELEASED);
    assertThat(store().revoke(subject.stateId(), token).block()).isEqualTo(Revocation.NOT_HELD);
    assertThat(heldLocks()).isEmpty();
    assertThat(store().renew(request(1, LONG_MICROS), "a").block()).isFalse();
    assertThat(store().revoke(subject.stateId(), LockStore.ANY_GRANT).block())
        .isEqualTo(Revocation.NOT_HELD);
  }

  @Test
  void aLockThatWasReleasedOrHasExpiredIsNotListed() {
    acquire(request(1, LONG_MICROS), "a");
    store().release(request(1, LONG_MICROS), "a").block();
    assertThat(heldLocks()).isEmpty();
    assertThat(acquire(request(1, 200 * Time.MILLISECOND), "b")).isInstanceOf(Granted.class);
    await().until(() -> heldLocks().isEmpty());
  }

  private List<LockStore.HeldLock> heldLocks() {
    return store().heldLocks().filter(held -> held.subject().equals(subject)).collectList().block();
  }
}
