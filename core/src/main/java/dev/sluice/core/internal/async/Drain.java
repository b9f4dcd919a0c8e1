package dev.sluice.core.internal.async;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The wait, at shutdown, for work that is under way. It is thread-safe and never blocks. */
public final class Drain {
  private final AtomicReference<@Nullable Runnable> waiting = new AtomicReference<>();
  private final BooleanSupplier isIdle;

  /** {@code isIdle} is asked only while a callback waits. */
  public Drain(BooleanSupplier isIdle) {
    this.isIdle = isIdle;
  }

  /** Runs the callback once: now, or when the last piece of work ends. */
  public void whenIdle(Runnable callback) {
    waiting.set(callback);
    onWorkEnded();
  }

  public void onWorkEnded() {
    Runnable callback =
        waiting.get() != null && isIdle.getAsBoolean() ? waiting.getAndSet(null) : null;
    if (callback != null) {
      callback.run();
    }
  }
}
