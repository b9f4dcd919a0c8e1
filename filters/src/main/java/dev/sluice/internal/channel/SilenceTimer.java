package dev.sluice.internal.channel;

import io.netty.channel.EventLoop;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs a task after a time without activity. Noting activity only reads the clock: the one
 * scheduled check moves itself back when it finds that there was some.
 */
public final class SilenceTimer {
  private final EventLoop loop;
  private final Runnable onTimeout;
  private @Nullable ScheduledFuture<?> check;
  private long checkAtNanos;
  private long lastActivityNanos;
  private long timeoutNanos;
  private boolean running;

  public SilenceTimer(EventLoop loop, Runnable onTimeout) {
    this.loop = loop;
    this.onTimeout = onTimeout;
  }

  public void start(long timeoutMicros) {
    timeoutNanos = TimeUnit.MICROSECONDS.toNanos(timeoutMicros);
    running = true;
    noteActivity();
    if (check == null || checkAtNanos - lastActivityNanos > timeoutNanos) {
      schedule(timeoutNanos);
    }
  }

  public void noteActivity() {
    lastActivityNanos = loop.ticker().nanoTime();
  }

  public long timeoutMicros() {
    return TimeUnit.NANOSECONDS.toMicros(timeoutNanos);
  }

  /** Stops the timer cheaply, for one that will soon be started again. */
  public void pause() {
    running = false;
  }

  public void cancel() {
    running = false;
    cancelCheck();
  }

  private void cancelCheck() {
    if (check != null) {
      check.cancel(false);
      check = null;
    }
  }

  private void schedule(long delayNanos) {
    cancelCheck();
    checkAtNanos = loop.ticker().nanoTime() + delayNanos;
    check = loop.schedule(this::check, delayNanos, TimeUnit.NANOSECONDS);
  }

  private void check() {
    check = null;
    if (!running) {
      return;
    }
    long leftNanos = timeoutNanos - (loop.ticker().nanoTime() - lastActivityNanos);
    if (leftNanos > 0) {
      schedule(leftNanos);
    } else {
      running = false;
      onTimeout.run();
    }
  }
}
