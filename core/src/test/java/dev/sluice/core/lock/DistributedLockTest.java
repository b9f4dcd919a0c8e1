package dev.sluice.core.lock;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.lock.internal.LockBackends;
import dev.sluice.core.lock.internal.LockStore;
import dev.sluice.core.lock.internal.LockStore.HeldLock;
import dev.sluice.core.lock.store.MemorySemaphoreStore;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.context.Context;

/** Each outcome of the Java API, on the memory store and virtual time. */
class DistributedLockTest {
  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Time time = new Time(clock);
  private final LockStore store = new MemorySemaphoreStore(time);
  private final Locks locks =
      new Locks(new LockBackends(new LockBackends.Backend(store, time), null), time);
  private final DistributedLock lock = locks.named("stock");
  private final DistributedLock longWait = with(LockConfig.defaults().withMaxWait(ofSeconds(55)));
  private final AtomicBoolean ran = new AtomicBoolean();

  private DistributedLock with(LockConfig config) {
    return locks.named("stock", config);
  }

  private CompletableFuture<Lease> hold(DistributedLock lock, int seconds, String... keys) {
    return lock.withLock(
            List.of(keys), lease -> Mono.just(lease).delayElement(ofSeconds(seconds), clock))
        .toFuture();
  }

  private Mono<Void> markRun(Lease lease) {
    return Mono.fromRunnable(() -> ran.set(lease.isHeld()));
  }

  private List<HeldLock> heldLocks() {
    return store.heldLocks().collectList().block();
  }

  private List<String> heldKeys() {
    return heldLocks().stream().map(held -> held.subject().key()).toList();
  }

  private void revoke(String key) {
    heldLocks().stream()
        .filter(held -> held.subject().key().equals(key))
        .forEach(held -> store.revoke(held.subject().stateId(), held.fencingToken()).block());
  }

  /** The keys "a" and "b", in the order in which they are acquired: that of their tokens. */
  private List<String> inLockOrder() {
    Lease lease = lock.withLock(List.of("a", "b"), Mono::just).block();
    return lease.fencingToken("a") < lease.fencingToken("b")
        ? List.of("a", "b")
        : List.of("b", "a");
  }

  private static Throwable failureOf(CompletableFuture<?> call) {
    assertThat(call).isCompletedExceptionally();
    return call.handle((result, failure) -> failure).join();
  }

  @Test
  void theLeaseIsRenewedWhileTheWorkRunsAndReleasedAfterIt() {
    CompletableFuture<Lease> call = hold(lock, 50, "a", "b");
    clock.advanceTimeBy(ofSeconds(49));
    assertThat(heldKeys()).containsExactlyInAnyOrder("a", "b");
    clock.advanceTimeBy(ofSeconds(1));
    assertThat(call.getNow(null).isHeld()).isFalse();
    assertThat(heldKeys()).isEmpty();
  }

  @Test
  void eachDistinctKeyHasItsOwnToken() {
    Lease lease = lock.withLock(List.of("b", "a", "b"), Mono::just).block();
    long a = lease.fencingToken("a");
    long b = lease.fencingToken("b");
    assertThat(lease.fencingTokens()).containsExactly(b, a).doesNotHaveDuplicates();
    assertThat(lease.fencingToken()).isEqualTo(Math.max(a, b));
    assertThatIllegalArgumentException().isThrownBy(() -> lease.fencingToken("c"));
  }

  @Test
  void keysGivenInOppositeOrdersDoNotDeadlock() {
    List<CompletableFuture<Lease>> calls =
        List.of(
            hold(lock, 1, "a"),
            hold(lock, 1, "b"),
            hold(lock, 1, "a", "b"),
            hold(lock, 1, "b", "a"));
    clock.advanceTimeBy(ofMillis(3_100));
    assertThat(calls).allSatisfy(call -> assertThat(call).isCompleted());
  }

  @Test
  void allKeysShareOneWaitAndABusyOneFreesTheOthers() {
    List<String> keys = inLockOrder();
    var unusedFirst = hold(lock, 3, keys.get(0));
    var unusedSecond = hold(lock, 7, keys.get(1));
    CompletableFuture<Void> call = lock.withLock(keys, this::markRun).toFuture();
    clock.advanceTimeBy(ofMillis(4_999));
    assertThat(heldKeys()).hasSize(2);

    clock.advanceTimeBy(ofMillis(2));
    assertThat(failureOf(call)).isInstanceOf(LockBusyException.class);
    assertThat(heldKeys()).containsExactly(keys.get(1));
    assertThat(ran).isFalse();
  }

  @Test
  void anEarlyKeyIsRenewedDuringTheWaitAndMaxHoldStartsWithTheWork() {
    var unused = hold(lock, 50, inLockOrder().get(1));
    CompletableFuture<Lease> call = hold(longWait, 59, "a", "b");
    clock.advanceTimeBy(ofSeconds(110));
    assertThat(call).isCompleted();
  }

  @Test
  void aKeyThatIsLostDuringTheWaitKeepsTheWorkFromStarting() {
    List<String> keys = inLockOrder();
    var unused = hold(lock, 20, keys.get(1));
    CompletableFuture<Void> call = longWait.withLock(keys, this::markRun).toFuture();
    revoke(keys.get(0));
    clock.advanceTimeBy(ofSeconds(21));
    assertThat(failureOf(call)).isInstanceOf(StoreUnavailableException.class);
    assertThat(heldKeys()).isEmpty();
  }

  @Test
  void failedWorkReleasesTheLockAndKeepsItsException() {
    IOException failure = new IOException();
    assertThat(failureOf(lock.withLock("a", lease -> Mono.error(failure)).toFuture()))
        .isSameAs(failure);
    assertThatThrownBy(
            () ->
                lock.withLockBlocking(
                    "b",
                    lease -> {
                      throw failure;
                    }))
        .isSameAs(failure);
    assertThat(heldKeys()).isEmpty();
  }

  @Test
  void aLostLeaseCancelsTheWorkAndLeavesTheOtherKeysToExpire() {
    AtomicBoolean cancelled = new AtomicBoolean();
    CompletableFuture<Object> call =
        lock.withLock(
                List.of("a", "b"), lease -> Mono.never().doOnCancel(() -> cancelled.set(true)))
            .toFuture();
    revoke("a");
    clock.advanceTimeBy(ofSeconds(4));
    assertThat(failureOf(call))
        .isInstanceOfSatisfying(
            LeaseLostException.class, lost -> assertThat(lost.maxHoldExceeded()).isFalse());
    assertThat(cancelled).isTrue();
    assertThat(heldKeys()).containsExactly("b");
    clock.advanceTimeBy(ofSeconds(10));
    assertThat(heldKeys()).isEmpty();
  }

  @Test
  void workThatExceedsMaxHoldLosesTheLease() {
    CompletableFuture<Lease> call = hold(lock, 61, "a");
    clock.advanceTimeBy(ofSeconds(60));
    assertThat(failureOf(call))
        .isInstanceOfSatisfying(
            LeaseLostException.class, lost -> assertThat(lost.maxHoldExceeded()).isTrue());
  }

  @Test
  void blockingWorkCanSeeALossAndFailsWhenItReturns() {
    assertThatThrownBy(
            () ->
                lock.withLockBlocking(
                    "a",
                    lease -> {
                      assertThat(lease.isHeld()).isTrue();
                      revoke("a");
                      clock.advanceTimeBy(ofSeconds(4));
                      assertThat(lease.isHeld()).isFalse();
                      return "done";
                    }))
        .isInstanceOf(LeaseLostException.class);
  }

  @Test
  void cancellingEndsTheWaitButNotWorkThatHasStarted() {
    CompletableFuture<Lease> holder = hold(lock, 3, "a");
    lock.withLock("a", this::markRun).subscribe().dispose();
    holder.cancel(true);
    clock.advanceTimeBy(ofMillis(2_999));
    assertThat(heldKeys()).containsExactly("a");
    clock.advanceTimeBy(ofMillis(1));
    assertThat(heldKeys()).isEmpty();
    assertThat(ran).isFalse();
  }

  @Test
  void anInterruptEndsTheWaitAndFreesTheKeysAcquiredSoFar() {
    List<String> keys = inLockOrder();
    var unused = hold(lock, 3, keys.get(1));
    FutureTask<Long> call =
        new FutureTask<>(() -> lock.withLockBlocking(keys, Lease::fencingToken));
    Thread caller = new Thread(call);
    caller.start();
    await().until(() -> heldKeys().size() == 2);

    caller.interrupt();
    assertThatThrownBy(call::get).hasCauseInstanceOf(InterruptedException.class);
    assertThat(heldKeys()).containsExactly(keys.get(1));
  }

  @Test
  void anInterruptDuringTheWorkKeepsItsStatusAndStillReleases() throws InterruptedException {
    lock.withLockBlocking(
        "a",
        lease -> {
          Thread.currentThread().interrupt();
          return "done";
        });
    assertThat(Thread.interrupted()).isTrue();
    assertThat(heldKeys()).isEmpty();
  }

  @Test
  void aFullQueueOfImmediateWorkDoesNotOverflowTheStack() {
    var unused = hold(lock, 1, "a");
    List<CompletableFuture<Lease>> calls =
        Stream.generate(() -> lock.withLock("a", Mono::just).toFuture()).limit(1_000).toList();
    clock.advanceTimeBy(ofSeconds(1));
    assertThat(calls).allSatisfy(call -> assertThat(call).isCompleted());
  }

  @Test
  void theWorkHasTheCallersContext() {
    Mono<String> call =
        lock.withLock("a", lease -> Mono.deferContextual(view -> Mono.just(view.get("user"))));
    assertThat(call.contextWrite(Context.of("user", "ann")).block()).isEqualTo("ann");
  }

  @Test
  void misuseIsRefusedWithItsCause() {
    List<String> tooMany = IntStream.rangeClosed(0, 100).mapToObj(Integer::toString).toList();
    for (List<String> keys : List.of(List.<String>of(), List.of(""), tooMany)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> lock.withLock(keys, Mono::just).block());
    }
    assertThatThrownBy(() -> LockConfig.defaults().withLease(Duration.ZERO))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining("lease");
    assertThatThrownBy(() -> with(LockConfig.defaults().withRedlock()))
        .hasMessageContaining("sluice.lock.redlock-nodes");
    assertThatThrownBy(
            Mono.fromCallable(() -> lock.withLockBlocking("a", Lease::fencingToken))
                    .subscribeOn(Schedulers.parallel())
                ::block)
        .hasMessageContaining("must not block");
  }
}
