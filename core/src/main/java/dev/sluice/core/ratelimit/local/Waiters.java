package dev.sluice.core.ratelimit.local;

import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.Decision.Tier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.MonoSink;

/** The requests for one key that wait for the store. Their bucket's lock guards them. */
final class Waiters {
  private static final int MAX_WAITERS = 10_000;
  private static final int MAX_BATCH = 512;
  private static final Comparator<Waiter> CHEAPEST_FIRST =
      Comparator.comparingLong(waiter -> waiter.cost);

  /** A request. Its decision is set under the lock, and emitted once the lock is released. */
  static final class Waiter {
    private final long cost;
    private final MonoSink<Decision> sink;
    private volatile boolean cancelled;
    private @Nullable Decision decision;

    Waiter(long cost, MonoSink<Decision> sink) {
      this.cost = cost;
      this.sink = sink;
      sink.onCancel(() -> cancelled = true);
    }

    void emit() {
      sink.success(decision);
    }

    void fail(Throwable failure) {
      sink.error(failure);
    }
  }

  private final List<Waiter> queue = new ArrayList<>(0);

  boolean offer(Waiter waiter) {
    return queue.size() < MAX_WAITERS && queue.add(waiter);
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /**
   * The costs of the next batch. It stays at the head until the reply comes, cheapest first, so
   * that those behind the first that does not fit need no second call.
   */
  List<Long> nextBatch() {
    if (queue.size() == 1) {
      return List.of(queue.get(0).cost);
    }
    List<Waiter> batch = queue.subList(0, Math.min(queue.size(), MAX_BATCH));
    batch.sort(CHEAPEST_FIRST);
    return batch.stream().map(waiter -> waiter.cost).toList();
  }

  /** Removes those that the store admitted. Each is told what was left at its place in line. */
  List<Waiter> admit(StoreSnapshot reply) {
    List<Waiter> head = queue.subList(0, reply.result().admitted());
    long unspent = reply.result().leased();
    for (int i = head.size() - 1; i >= 0; i--) {
      Waiter waiter = head.get(i);
      waiter.decision = reply.admit(waiter.cost, unspent, Tier.STORE);
      unspent += waiter.cost;
    }
    List<Waiter> admitted = new ArrayList<>(head);
    head.clear();
    return admitted;
  }

  /** Moves those whose cost {@code rule} decides to {@code decided}, and drops the cancelled. */
  void decideAll(LongFunction<@Nullable Decision> rule, List<Waiter> decided) {
    queue.removeIf(
        waiter -> {
          waiter.decision = waiter.cancelled ? null : rule.apply(waiter.cost);
          return waiter.decision == null ? waiter.cancelled : decided.add(waiter);
        });
  }

  List<Waiter> drain() {
    List<Waiter> all = List.copyOf(queue);
    queue.clear();
    return all;
  }
}
