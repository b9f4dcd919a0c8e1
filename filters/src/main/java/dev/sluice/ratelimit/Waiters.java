package dev.sluice.ratelimit;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.MonoSink;

/** The requests that wait for the store's word on one account. Its owner's lock guards it. */
final class Waiters {
  private static final int MOST = 10_000;
  private static final int MOST_IN_A_CALL = 128;

  /** A request. Its outcome is set under the lock, and sent once the lock is released. */
  static final class Waiter {
    final long cost;
    private final MonoSink<Decision> sink;
    private volatile boolean gone;
    private @Nullable Decision decision;

    Waiter(long cost, MonoSink<Decision> sink) {
      this.cost = cost;
      this.sink = sink;
      sink.onCancel(() -> gone = true);
    }

    void send() {
      sink.success(decision);
    }

    void fail(Throwable failure) {
      sink.error(failure);
    }
  }

  private final ArrayDeque<Waiter> queue = new ArrayDeque<>(1);

  boolean add(Waiter waiter) {
    return queue.size() < MOST && queue.add(waiter);
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /** The costs of those who are next. They stay at the head until the answer comes. */
  List<Long> nextCosts() {
    List<Long> costs = new ArrayList<>(Math.min(queue.size(), MOST_IN_A_CALL));
    for (Iterator<Waiter> each = queue.iterator();
        each.hasNext() && costs.size() < MOST_IN_A_CALL; ) {
      costs.add(each.next().cost);
    }
    return costs;
  }

  Waiter decideFirst(Decision decision) {
    Waiter first = queue.remove();
    first.decision = decision;
    return first;
  }

  /** Moves those that {@code rule} decides to {@code decided}, and drops those that hung up. */
  void decideAll(LongFunction<@Nullable Decision> rule, List<Waiter> decided) {
    queue.removeIf(
        waiter -> {
          waiter.decision = waiter.gone ? null : rule.apply(waiter.cost);
          return waiter.decision == null ? waiter.gone : decided.add(waiter);
        });
  }

  List<Waiter> drain() {
    List<Waiter> all = List.copyOf(queue);
    queue.clear();
    return all;
  }
}
