package dev.sluice.gateway.warmup;

import dev.sluice.core.internal.config.Time;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Decides how fast the warm-up sends, and when it ends.
 *
 * <p>HotSpot queues a method for its optimizing compiler after some thousands of calls, so the
 * first requests go at full speed. From then on the compiler needs the cores more, and batches are
 * spaced out. They cannot stop: a method that is not called for 50 ms is dropped from the queue.
 * The warm-up ends at its bound, or after a fifth of the bound in which the JVM has hardly
 * compiled. The window is that long because a compilation is counted only when it ends.
 */
final class Pacer {
  static final int FULL_SPEED_REQUESTS = 6_000;

  private static final Duration PAUSE = Duration.ofMillis(10);
  private static final int WINDOWS = 5;
  private static final double IDLE_SHARE = 0.1;

  private final LongSupplier clockMicros;
  private final LongSupplier compileMillis;
  private final long deadlineMicros;
  private final long windowMicros;
  private long windowStartMicros;
  private long compileMillisBeforeWindow;

  /** {@code compileMillis} gives the total time that the JVM has spent on compiling. */
  Pacer(Duration bound, LongSupplier clockMicros, LongSupplier compileMillis) {
    this.clockMicros = clockMicros;
    this.compileMillis = compileMillis;
    this.windowStartMicros = clockMicros.getAsLong();
    this.compileMillisBeforeWindow = compileMillis.getAsLong();
    this.deadlineMicros = windowStartMicros + Time.micros(bound);
    this.windowMicros = Time.micros(bound) / WINDOWS;
  }

  static Duration pauseAfter(long requests) {
    return requests < FULL_SPEED_REQUESTS ? Duration.ZERO : PAUSE;
  }

  boolean isDone(long requests) {
    long now = clockMicros.getAsLong();
    if (now >= deadlineMicros) {
      return true;
    }
    if (now - windowStartMicros < windowMicros) {
      return false;
    }
    long inWindow = compileMillis.getAsLong() - compileMillisBeforeWindow;
    compileMillisBeforeWindow += inWindow;
    windowStartMicros = now;
    return requests >= FULL_SPEED_REQUESTS
        && inWindow * Time.MILLISECOND < IDLE_SHARE * windowMicros;
  }
}
