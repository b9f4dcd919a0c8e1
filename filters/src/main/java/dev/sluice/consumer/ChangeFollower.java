package dev.sluice.consumer;

import dev.sluice.consumer.ConsumerCache.Cursor;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisLifecycle;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;

/** Applies the store's change log to the cache: on each signal, and by polling if one is lost. */
final class ChangeFollower extends RedisLifecycle {
  static final long POLL_INTERVAL_MICROS = 3 * Time.SECOND;
  static final int CHANGES_PER_CALL = 100;

  private final ConsumerStore store;
  private final ConsumerCache cache;
  private final Time time;

  /**
   * Calls of {@link #wake} that no finished read has covered. While it is not 0, one is running.
   */
  private final AtomicInteger wakeUps = new AtomicInteger();

  private volatile boolean needed;

  ChangeFollower(ConsumerStore store, ConsumerCache cache, Time time) {
    this.store = store;
    this.cache = cache;
    this.time = time;
    store.listen(this::wake);
  }

  /** Until this is called, the gateway does not read the log by itself. */
  void follow() {
    if (!needed) {
      needed = true;
      wake();
    }
  }

  /** Applies the next part of the log, and emits whether there is more. An outage is no error. */
  Mono<Boolean> readOnce() {
    return Mono.defer(
        () -> {
          Cursor start = cache.cursor();
          return store
              .changesAfter(start.position(), CHANGES_PER_CALL)
              .doOnNext(changes -> cache.apply(start, changes))
              .map(changes -> cache.cursor().position() < changes.head())
              .onErrorReturn(StoreUnavailableException.class, false);
        });
  }

  private void wake() {
    if (needed && isRunning() && wakeUps.getAndIncrement() == 0) {
      readToEnd();
    }
  }

  private void readToEnd() {
    int covered = wakeUps.get();
    readOnce()
        .repeat()
        .takeWhile(more -> more)
        .doFinally(
            signal -> {
              if (wakeUps.addAndGet(-covered) > 0) {
                time.after(0, this::readToEnd);
              }
            })
        .subscribe();
  }

  @Override
  protected void started() {
    poll();
  }

  private void poll() {
    if (isRunning()) {
      time.after(POLL_INTERVAL_MICROS, this::poll);
      wake();
    }
  }
}
