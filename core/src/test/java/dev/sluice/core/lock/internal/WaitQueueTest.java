package dev.sluice.core.lock.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.KeySpec;
import dev.sluice.core.internal.lease.LeaseConfig;
import dev.sluice.core.lock.store.MemorySemaphoreStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The order and timing of waiters, on virtual time. */
class WaitQueueTest {
  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Time time = new Time(clock);
  private final SemaphoreStore store = new MemorySemaphoreStore(time);
  private final Semaphores local = new Semaphores(store, time);
  private final Semaphores remote = new Semaphores(store, time);

  private static PermitRequest waiting(long seconds) {
    return new PermitRequest(
        KeySpec.parse("user").subjectOf("name", List.of("key")),
        1,
        new LeaseConfig(10 * Time.SECOND, 60 * Time.SECOND),
        seconds * Time.SECOND);
  }

  private static CompletableFuture<LeasedPermit> acquire(Semaphores semaphores, long seconds) {
    return semaphores.acquire(waiting(seconds), Mono.never()).toFuture();
  }

  @Test
  void waitersAreServedInOrderAndACancelledOneIsSkipped() {
    LeasedPermit holder = acquire(local, 0).join();
    CompletableFuture<LeasedPermit> cancelled = local.acquire(waiting(5), Mono.empty()).toFuture();
    CompletableFuture<LeasedPermit> first = acquire(local, 5);
    CompletableFuture<LeasedPermit> second = acquire(local, 5);

    holder.release();
    assertThat(cancelled).isCompletedWithValue(null);
    assertThat(second).isNotDone();
    first.join().release();
    assertThat(second.join()).isNotNull();
  }

  @Test
  void aWaiterIsRejectedAtItsDeadlineOrAtOnceIfAThousandAreWaiting() {
    assertThat(acquire(remote, 0).join()).isNotNull();
    List<CompletableFuture<LeasedPermit>> waiters =
        Stream.generate(() -> acquire(local, 2)).limit(1_000).toList();
    assertThat(acquire(local, 2)).isCompletedWithValue(null);

    clock.advanceTimeBy(Duration.ofMillis(1_999));
    assertThat(waiters).noneMatch(CompletableFuture::isDone);
    clock.advanceTimeBy(Duration.ofMillis(2));
    assertThat(waiters).allMatch(waiter -> waiter.isDone() && waiter.join() == null);
  }

  @Test
  void waitersTimeOutByTheirOwnDeadlinesWhateverTheirPlace() {
    assertThat(acquire(local, 0).join()).isNotNull();
    List<CompletableFuture<LeasedPermit>> waiters =
        List.of(acquire(local, 3), acquire(local, 1), acquire(local, 2));

    clock.advanceTimeBy(Duration.ofMillis(1_001));
    assertThat(waiters).map(CompletableFuture::isDone).containsExactly(false, true, false);
    clock.advanceTimeBy(Duration.ofSeconds(1));
    assertThat(waiters).map(CompletableFuture::isDone).containsExactly(false, true, true);
    clock.advanceTimeBy(Duration.ofSeconds(1));
    assertThat(waiters).allMatch(waiter -> waiter.isDone() && waiter.join() == null);
  }

  @Test
  void aWaiterThatJoinsAnIdleQueueTogetherWithAnotherStillTimesOut() {
    // The second request arrives in the middle of the first one's call, as another thread's can.
    List<CompletableFuture<LeasedPermit>> both = new ArrayList<>();
    Mono<Void> secondArrives =
        Mono.fromRunnable(() -> both.add(acquire(local, 2))).then(Mono.never());
    both.add(local.acquire(waiting(2), secondArrives).toFuture());

    clock.advanceTimeBy(Duration.ofMillis(2_001));
    assertThat(both).allMatch(CompletableFuture::isDone);
    assertThat(both).filteredOn(request -> request.join() == null).hasSize(1);
  }

  @Test
  void pollingFindsAReleaseWithoutASignalAndTheLeaseStartsThen() {
    LeasedPermit holder = acquire(remote, 0).join();
    CompletableFuture<LeasedPermit> waiter = acquire(local, 20);
    clock.advanceTimeBy(Duration.ofSeconds(8));
    holder.release();
    clock.advanceTimeBy(Duration.ofMillis(501));
    assertThat(waiter).isDone();

    clock.advanceTimeBy(Duration.ofSeconds(9));
    assertThat(acquire(remote, 0)).isCompletedWithValue(null);
  }

  @Test
  void anAbandonedLockIsAcquiredWhenItsLeaseExpires() {
    acquire(local, 0).join().abandon();
    CompletableFuture<LeasedPermit> waiter = acquire(local, 20);
    clock.advanceTimeBy(Duration.ofMillis(9_999));
    assertThat(waiter).isNotDone();
    clock.advanceTimeBy(Duration.ofMillis(5));
    assertThat(waiter.getNow(null)).isNotNull();
  }

  @Test
  void aBusyProcessYieldsToAnotherThatWaits() {
    LeasedPermit holder = acquire(local, 0).join();
    CompletableFuture<LeasedPermit> second = acquire(local, 5);
    CompletableFuture<LeasedPermit> third = acquire(local, 5);
    assertThat(acquire(remote, 5)).isNotDone();

    holder.release();
    second.join().release();
    assertThat(third).isNotDone();
    clock.advanceTimeBy(Duration.ofMillis(6));
    assertThat(third.getNow(null)).isNotNull();
  }

  @Test
  void theQueueAdvancesAfterEveryYieldAndBusyAnswer() {
    SemaphoreStore slowThenBusy =
        new SemaphoreStore() {
          private int calls;

          @Override
          public Mono<AcquireResult> acquire(PermitRequest request, String owner) {
            AcquireResult result = ++calls == 3 ? new Busy(0) : new Granted(calls);
            return Mono.just(result).delayElement(Duration.ofMillis(calls == 3 ? 1 : 2), clock);
          }

          @Override
          public Mono<Boolean> renew(PermitRequest request, String owner) {
            return Mono.just(true);
          }

          @Override
          public Mono<Boolean> release(PermitRequest request, String owner) {
            return Mono.just(true);
          }

          @Override
          public void onAvailable(Consumer<String> listener) {}
        };
    Semaphores semaphores = new Semaphores(slowThenBusy, time);
    List<CompletableFuture<LeasedPermit>> waiters =
        Stream.generate(() -> acquire(semaphores, 5)).limit(6).toList();
    for (CompletableFuture<LeasedPermit> waiter : waiters) {
      clock.advanceTimeBy(Duration.ofMillis(50));
      assertThat(waiter).isDone();
      waiter.join().release();
    }
  }
}
