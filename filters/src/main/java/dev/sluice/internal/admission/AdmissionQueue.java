package dev.sluice.internal.admission;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.internal.admission.AdmissionQueues.QueueId;
import dev.sluice.internal.http.RefusalException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * The requests that wait for one key's tokens on this gateway, in order of arrival.
 *
 * <p>Only the head asks the limiter, and after a refusal it sleeps until its tokens are due. So
 * nobody overtakes, a large cost is not starved by small ones, and the store sees about two calls
 * for each admission however long the queue is.
 *
 * <p>Each refusal renews the {@link Forecast}, and whoever it places after their deadline is
 * refused at once. The others are due no earlier than the head, so its timer is the only one.
 *
 * <p>A method that holds the lock returns what is to be done once it is released.
 */
final class AdmissionQueue {
  /** The head asks at least this often, to notice refunds, overrides, bans and a shutdown. */
  static final long MAX_SLEEP_MICROS = Time.SECOND;

  /** A request that has a place may be this late: timers and the store's replies take time. */
  static final long TOLERANCE_MICROS = 100 * Time.MILLISECOND;

  private record Waiter(TokenRequest request, MonoSink<Decision> sink) {}

  private final QueueId id;
  private final AdmissionQueues owner;
  private final Time time;
  private final AtomicInteger pendingTurns = new AtomicInteger();

  // The rest is guarded by this queue's lock.
  private final Queue<Waiter> waiters = new ArrayDeque<>(4);
  private Forecast forecast;
  private long admittedSinceForecast;
  private long queuedCost;
  private @Nullable Disposable timer;
  private boolean asking;
  private boolean closed;

  AdmissionQueue(QueueId id, AdmissionQueues owner, Forecast forecast, Time time) {
    this.id = id;
    this.owner = owner;
    this.forecast = forecast;
    this.time = time;
  }

  /** Whether it is a refusal that waiting will end. A ban is not waited out. */
  static boolean isTemporary(Decision decision) {
    return decision.outcome() == Decision.Outcome.REFUSED && decision.retryAfter().isPresent();
  }

  /** Is empty if the queue has closed. */
  Mono<Decision> join(TokenRequest request) {
    return Mono.create(sink -> offer(new Waiter(request, sink)).run());
  }

  private synchronized Runnable offer(Waiter waiter) {
    if (closed) {
      return waiter.sink::success;
    }
    if (timer == null) {
      sleep(forecast.refusedCost());
    }
    long cost = waiter.request.cost();
    long demand = admittedSinceForecast + queuedCost + cost;
    if (forecast.readyAtMicros(cost, demand) > owner.lastDueMicros(waiter.request)
        || waiters.size() >= AdmissionQueues.MAX_WAITING_PER_KEY
        || !owner.tryTakePlace()) {
      return refusal(waiter, demand);
    }
    waiters.add(waiter);
    queuedCost += cost;
    return () -> waiter.sink.onCancel(() -> leave(waiter));
  }

  private void leave(Waiter waiter) {
    boolean wasHead;
    synchronized (this) {
      wasHead = waiter.equals(waiters.peek());
      remove(waiter);
    }
    if (wasHead) {
      nextTurn();
    }
  }

  /** A loop in place of recursion, since the limiter often answers on the caller's stack. */
  private void nextTurn() {
    if (pendingTurns.getAndIncrement() == 0) {
      do {
        takeTurn().run();
      } while (pendingTurns.decrementAndGet() > 0);
    }
  }

  private synchronized Runnable takeTurn() {
    if (asking || closed) {
      return () -> {};
    }
    requireNonNull(timer).dispose();
    Waiter head = waiters.peek();
    if (head == null) {
      closed = true;
      owner.remove(id, this);
      return () -> {};
    }
    Runnable dismissal =
        dismissal(head, time.micros(), admittedSinceForecast + head.request.cost());
    if (dismissal != null) {
      remove(head);
      return thenNextTurn(dismissal);
    }
    asking = true;
    return () ->
        Mono.defer(head.request::reserve)
            .subscribe(
                decision -> onDecision(head, decision).run(), failure -> onFailure(failure).run());
  }

  private synchronized Runnable onDecision(Waiter asked, Decision decision) {
    asking = false;
    TokenRequest request = asked.request;
    if (isTemporary(decision)) {
      return onRefusal(asked, decision);
    }
    if (decision.admitted()) {
      admittedSinceForecast += request.cost();
    }
    boolean hasLeft = !remove(asked);
    return thenNextTurn(
        hasLeft && decision.admitted()
            ? () -> request.limiter().refund(decision, request.cost())
            : () -> asked.sink.success(decision));
  }

  private Runnable onRefusal(Waiter asked, Decision refusal) {
    forecast = Forecast.from(refusal, asked.request.cost(), time);
    admittedSinceForecast = 0;
    List<Runnable> dismissals = new ArrayList<>(0);
    long ahead = 0;
    for (Iterator<Waiter> each = waiters.iterator(); each.hasNext(); ) {
      Waiter waiter = each.next();
      long cost = waiter.request.cost();
      Runnable dismissal =
          dismissal(waiter, forecast.readyAtMicros(cost, ahead + cost), ahead + cost);
      if (dismissal == null) {
        ahead += cost;
      } else {
        each.remove();
        owner.freePlace();
        dismissals.add(dismissal);
      }
    }
    queuedCost = ahead;
    Runnable answers = () -> dismissals.forEach(Runnable::run);
    if (!asked.equals(waiters.peek())) {
      return thenNextTurn(answers);
    }
    sleep(asked.request.cost());
    return answers;
  }

  /** The store has failed under {@code deny}, and would fail each of the others in turn. */
  private synchronized Runnable onFailure(Throwable failure) {
    asking = false;
    List<Waiter> all = List.copyOf(waiters);
    all.forEach(this::remove);
    return thenNextTurn(() -> all.forEach(waiter -> waiter.sink.error(failure)));
  }

  /** The answer to a waiter that has hung up or would be too late; null if it may stay. */
  private @Nullable Runnable dismissal(Waiter waiter, long readyAtMicros, long demand) {
    if (waiter.request.clientGone().getAsBoolean()) {
      return () -> waiter.sink.error(RefusalException.badRequest("The client hung up."));
    }
    return readyAtMicros - TOLERANCE_MICROS > owner.deadlineOf(waiter.request)
        ? refusal(waiter, demand)
        : null;
  }

  private Runnable refusal(Waiter waiter, long demand) {
    Decision refusal = forecast.refuse(waiter.request.cost(), demand, time.micros());
    return () -> waiter.sink.success(refusal);
  }

  private boolean remove(Waiter waiter) {
    boolean wasWaiting = waiters.remove(waiter);
    if (wasWaiting) {
      queuedCost -= waiter.request.cost();
      owner.freePlace();
    }
    return wasWaiting;
  }

  private void sleep(long cost) {
    long dueAtMicros = forecast.readyAtMicros(cost, cost);
    long nowMicros = time.micros();
    timer =
        time.after(
            Math.max(
                Time.MILLISECOND, Math.min(dueAtMicros, nowMicros + MAX_SLEEP_MICROS) - nowMicros),
            this::nextTurn);
  }

  private Runnable thenNextTurn(Runnable answer) {
    return () -> {
      answer.run();
      nextTurn();
    };
  }
}
