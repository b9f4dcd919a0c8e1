package dev.sluice.core.lock.internal;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.lease.OwnerIds;
import dev.sluice.core.internal.store.BackgroundRetry;
import dev.sluice.core.lock.internal.SemaphoreStore.Busy;
import dev.sluice.core.lock.internal.SemaphoreStore.Granted;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * The requests in this process that wait for one semaphore, first in, first out.
 *
 * <p>Only as many call the store as could be granted: {@code acquiring + held <= permits}. For a
 * lock that is one, and none while this process holds it. The next call is sent right behind a
 * release, which saves a round trip. That would starve other processes, so once a release has
 * reported a waiter elsewhere, the queue yields for two round trips after each.
 *
 * <p>A store that has just restarted grants nothing for a time. Waiters wait for that as for a
 * holder, but those that time out get the store's failure, since the semaphore is not busy.
 *
 * <p>Every event goes through {@link #transition}, which changes the state and picks the waiters to
 * send or time out in one critical section. Store calls and callbacks run outside it.
 */
final class WaitQueue {
  private static final int MAX_WAITERS = 1_000;
  private static final long POLL_INTERVAL_MICROS = 500 * Time.MILLISECOND;
  private static final long MAX_YIELD_MICROS = 5 * Time.MILLISECOND;

  private enum State {
    /** Waiters call the store as permits allow. */
    READY,
    /** The store answered busy. Ends with a signal, a local release or the next poll. */
    BACKING_OFF,
    /** Another process gets the first chance at a released permit. Ends only with time. */
    YIELDING
  }

  /** A permit in the store, whose lease started no earlier than {@code requestedAtMicros}. */
  record Grant(PermitRequest request, String owner, long fencingToken, long requestedAtMicros) {}

  private static final class Waiter {
    final PermitRequest request;
    final MonoSink<Grant> sink;
    final Disposable.Swap timer = Disposables.swap();
    long deadlineMicros;

    Waiter(PermitRequest request, MonoSink<Grant> sink, long nowMicros) {
      this.request = request;
      this.sink = sink;
      this.deadlineMicros = nowMicros + request.waitMicros();
    }
  }

  /** One critical section: its time, and the waiters to complete empty after it. */
  private record Step(long nowMicros, List<Waiter> rejected) {}

  private final SemaphoreStore store;
  private final Time time;
  private final Runnable onRequestEnded;

  // Guarded by this.
  private final Deque<Waiter> waiters = new ArrayDeque<>(2);
  private final Disposable.Swap resumeTimer = Disposables.swap();
  private State state = State.READY;
  private int acquiring;
  private int held;
  private boolean signalled;
  private boolean contended;
  private @Nullable StoreUnavailableException quarantine;
  private long roundTripMicros;
  private long yieldUntilMicros;

  /** No waiter's deadline is earlier, so until then none is looked at. */
  private long earliestDeadlineMicros = Long.MAX_VALUE;

  /** {@code onRequestEnded} runs once for each request, when it neither waits nor holds. */
  WaitQueue(SemaphoreStore store, Time time, Runnable onRequestEnded) {
    this.store = store;
    this.time = time;
    this.onRequestEnded = onRequestEnded;
    this.yieldUntilMicros = time.micros();
  }

  /** Emits a grant, or completes empty at the request's deadline or with {@code cancelled}. */
  Mono<Grant> acquire(PermitRequest request, Mono<Void> cancelled) {
    return Mono.create(
        sink -> {
          Waiter waiter = new Waiter(request, sink, time.micros());
          transition(step -> enqueue(waiter, step));
          cancelled.subscribe(null, null, () -> transition(step -> cancel(waiter, step)));
        });
  }

  Optional<Permit> acquireLocally(int localLimit) {
    synchronized (this) {
      if (held < localLimit) {
        held++;
        return Optional.of(
            () -> {
              onPermitDropped();
              return Mono.empty();
            });
      }
    }
    onRequestEnded.run();
    return Optional.empty();
  }

  /** A permit may have become free in the store. */
  void signalAvailable() {
    transition(
        step -> {
          signalled = true;
          resume(step);
        });
  }

  /** A holder has sent its release to the store. */
  void onReleaseSent() {
    transition(
        step -> {
          held--;
          if (contended && !waiters.isEmpty()) {
            // The other process needs one round trip for the signal and one for its own call.
            yieldUntilMicros = step.nowMicros + Math.min(MAX_YIELD_MICROS, 1 + 2 * roundTripMicros);
          }
          resume(step);
        });
  }

  /** The release has been answered or has failed. */
  void onReleaseCompleted(boolean othersWaiting) {
    transition(
        step -> {
          contended = othersWaiting;
          signalled |= held == 0;
          resume(step);
        });
    onRequestEnded.run();
  }

  /** A holder has ended without a release to the store. */
  void onPermitDropped() {
    synchronized (this) {
      held--;
    }
    onReleaseCompleted(false);
  }

  private void transition(Consumer<Step> change) {
    List<Waiter> toSend = new ArrayList<>(0);
    Step step;
    StoreUnavailableException failure;
    synchronized (this) {
      step = new Step(time.micros(), new ArrayList<>(0));
      change.accept(step);
      failure = quarantine;
      while (!waiters.isEmpty() && maySend(waiters.element())) {
        toSend.add(waiters.remove());
        acquiring++;
        signalled = false;
      }
      if (step.nowMicros >= yieldUntilMicros) {
        // Nobody times out while an answer that might admit them is in flight.
        if (acquiring == 0) {
          removeTimedOut(step);
        }
        if (waiters.isEmpty()) {
          state = State.READY;
        }
      }
    }
    toSend.forEach(this::send);
    for (Waiter waiter : step.rejected) {
      if (failure == null) {
        end(waiter).success();
      } else {
        end(waiter).error(failure);
      }
    }
  }

  /** A signal overrides the local count, since an operator may have revoked a permit held here. */
  private boolean maySend(Waiter waiter) {
    return state == State.READY
        && (acquiring + held < waiter.request.permits() || (signalled && acquiring == 0));
  }

  private void enqueue(Waiter waiter, Step step) {
    if (waiters.size() >= MAX_WAITERS) {
      step.rejected.add(waiter);
      return;
    }
    // A waiter that this transition sends needs a timer only if the answer is busy.
    if (!waiters.isEmpty() || !maySend(waiter)) {
      startTimer(waiter, step);
    }
    waiters.add(waiter);
    noteDeadline(waiter);
  }

  private void cancel(Waiter waiter, Step step) {
    waiter.deadlineMicros = step.nowMicros; // in case its call is in flight
    if (waiters.remove(waiter)) {
      step.rejected.add(waiter);
    }
  }

  private void startTimer(Waiter waiter, Step step) {
    long remainingMicros = waiter.deadlineMicros - step.nowMicros;
    if (remainingMicros > 0 && waiter.timer.get() == null) {
      waiter.timer.update(time.after(remainingMicros + 1, () -> transition(unchanged -> {})));
    }
  }

  private void noteDeadline(Waiter waiter) {
    earliestDeadlineMicros = Math.min(earliestDeadlineMicros, waiter.deadlineMicros);
  }

  private void removeTimedOut(Step step) {
    if (step.nowMicros < earliestDeadlineMicros) {
      return;
    }
    waiters.removeIf(
        waiter -> waiter.deadlineMicros <= step.nowMicros && step.rejected.add(waiter));
    earliestDeadlineMicros = Long.MAX_VALUE;
    waiters.forEach(this::noteDeadline);
  }

  private void pause(State reason, long micros) {
    state = reason;
    resumeTimer.update(time.after(micros + 1, () -> transition(this::resume)));
  }

  private void resume(Step step) {
    if (step.nowMicros < yieldUntilMicros) {
      pause(State.YIELDING, yieldUntilMicros - step.nowMicros);
    } else {
      state = State.READY;
    }
  }

  private void send(Waiter waiter) {
    String owner = OwnerIds.next();
    long sentAtMicros = time.micros();
    store
        .acquire(waiter.request, owner)
        .subscribe(
            result -> {
              if (result instanceof Granted granted) {
                onGranted(
                    waiter, new Grant(waiter.request, owner, granted.fencingToken(), sentAtMicros));
              } else {
                backOff(waiter, ((Busy) result).retryAfterMicros(), null);
              }
            },
            failure -> onFailure(waiter, owner, failure));
  }

  private void onGranted(Waiter waiter, Grant grant) {
    long elapsedMicros = time.micros() - grant.requestedAtMicros;
    if (elapsedMicros >= waiter.request.leaseConfig().validityMicros()) {
      onFailure(
          waiter,
          grant.owner,
          new StoreUnavailableException("the grant arrived after its lease had expired"));
      return;
    }
    waiter.timer.dispose();
    transition(
        step -> {
          acquiring--;
          held++;
          signalled = false;
          quarantine = null;
          roundTripMicros = elapsedMicros;
        });
    waiter.sink.success(grant);
  }

  /** Puts a waiter back, after the store was busy or, with a {@code failure}, in quarantine. */
  private void backOff(
      Waiter waiter, long retryAfterMicros, @Nullable StoreUnavailableException failure) {
    transition(
        step -> {
          acquiring--;
          quarantine = failure;
          waiters.addFirst(waiter);
          noteDeadline(waiter);
          startTimer(waiter, step);
          removeTimedOut(step);
          if (!signalled) {
            pause(
                State.BACKING_OFF,
                Math.min(POLL_INTERVAL_MICROS, retryAfterMicros + Time.MILLISECOND));
          }
        });
  }

  /** Unless it is a quarantine, fails every waiter: each would only meet the same failure. */
  private void onFailure(Waiter sender, String owner, Throwable failure) {
    if (!(failure instanceof StoreUnavailableException known) || known.mayHaveRun()) {
      BackgroundRetry.call(store.release(sender.request, owner), time);
    }
    if (failure instanceof StoreUnavailableException known && known.retryAfter().isPresent()) {
      backOff(sender, Time.micros(known.retryAfter().get()), known);
      return;
    }
    List<Waiter> failed = new ArrayList<>(List.of(sender));
    transition(
        step -> {
          acquiring--;
          failed.addAll(waiters);
          waiters.clear();
        });
    failed.forEach(waiter -> end(waiter).error(failure));
  }

  private MonoSink<Grant> end(Waiter waiter) {
    waiter.timer.dispose();
    onRequestEnded.run();
    return waiter.sink;
  }
}
