package dev.sluice.config;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;

/** The clocks and the timer of a gateway. Tests pass a virtual-time scheduler. */
public record Time(Scheduler scheduler) {
  public static final long MILLISECOND = 1_000;
  public static final long SECOND = 1_000_000;

  /** Microseconds on the monotonic clock, good for differences only. */
  public long micros() {
    return scheduler.now(TimeUnit.NANOSECONDS) / 1_000;
  }

  public long epochMillis() {
    return scheduler.now(TimeUnit.MILLISECONDS);
  }

  /** Runs a task that does not block, after so many microseconds. */
  public Disposable after(long micros, Runnable task) {
    return scheduler.schedule(task, micros, TimeUnit.MICROSECONDS);
  }

  public static long micros(Duration duration) {
    return TimeUnit.MICROSECONDS.convert(duration);
  }

  /** Whole seconds, rounded up. */
  public static long seconds(long micros) {
    return Math.floorDiv(micros + SECOND - 1, SECOND);
  }
}
