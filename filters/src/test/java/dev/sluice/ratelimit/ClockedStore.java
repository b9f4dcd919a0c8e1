package dev.sluice.ratelimit;

import dev.sluice.config.Time;
import dev.sluice.redis.TestRedis;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ObjLongConsumer;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;

/** A store whose clock a test sets, with the signals that it has sent. */
final class ClockedStore {
  /** 2026-12-31T00:00Z, so that times have as many digits as real ones. */
  static final long START = 1_798_675_200L * Time.SECOND;

  final List<String> signals = new CopyOnWriteArrayList<>();
  private final LimitStore store;
  private final ObjLongConsumer<Account> clock;

  private ClockedStore(LimitStore store, ObjLongConsumer<Account> clock) {
    this.store = store;
    this.clock = clock;
    store.listen((signal, id) -> signals.add(signal + " " + id));
  }

  static ClockedStore inMemory() {
    AtomicLong now = new AtomicLong(START);
    Scheduler stopped =
        new Scheduler() {
          @Override
          public long now(TimeUnit unit) {
            return unit.convert(now.get(), TimeUnit.MICROSECONDS);
          }

          @Override
          public Disposable schedule(Runnable task) {
            throw new UnsupportedOperationException();
          }

          @Override
          public Worker createWorker() {
            throw new UnsupportedOperationException();
          }
        };
    return new ClockedStore(
        new MemoryLimitStore(new Time(stopped)), (account, time) -> now.set(time));
  }

  static ClockedStore in(TestRedis redis) {
    return new ClockedStore(
        new RedisLimitStore(redis.redis(), TestRedis.withTestClock("ratelimit/take")),
        (account, time) -> redis.setClock("r:" + account.id(), time));
  }

  /** Makes the call so many microseconds after the start. */
  Answer callAt(long micros, Call call) {
    clock.accept(call.account(), START + micros);
    return store.call(call).block();
  }
}
