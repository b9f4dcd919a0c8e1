package dev.sluice.core.internal.async;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Lets at most one caller pass in each interval, which begins at the last pass. It is thread-safe
 * and never blocks. Callers give the time, and must all read it from the same clock.
 */
public final class IntervalGate {
  private final long intervalMicros;
  private final AtomicLong opensAtMicros;

  /** A gate that the first caller passes. */
  public IntervalGate(long intervalMicros) {
    this(intervalMicros, Long.MIN_VALUE);
  }

  private IntervalGate(long intervalMicros, long opensAtMicros) {
    this.intervalMicros = intervalMicros;
    this.opensAtMicros = new AtomicLong(opensAtMicros);
  }

  /** A gate that first opens one interval from now. */
  public static IntervalGate closed(long intervalMicros, long nowMicros) {
    return new IntervalGate(intervalMicros, nowMicros + intervalMicros);
  }

  public boolean tryPass(long nowMicros) {
    long opensAt = opensAtMicros.get();
    return nowMicros >= opensAt && opensAtMicros.compareAndSet(opensAt, nowMicros + intervalMicros);
  }
}
