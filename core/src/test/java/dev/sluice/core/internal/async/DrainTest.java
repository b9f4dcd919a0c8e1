package dev.sluice.core.internal.async;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DrainTest {
  private final AtomicInteger open = new AtomicInteger();
  private final AtomicInteger callbacks = new AtomicInteger();
  private final Drain drain = new Drain(() -> open.get() == 0);

  @Test
  void callsBackAtOnceWithoutWork() {
    drain.whenIdle(callbacks::incrementAndGet);
    assertThat(callbacks).hasValue(1);
  }

  @Test
  void callsBackOnceWhenTheLastWorkEnds() {
    open.set(2);
    drain.whenIdle(callbacks::incrementAndGet);
    endOne();
    assertThat(callbacks).hasValue(0);
    endOne();
    drain.onWorkEnded();
    assertThat(callbacks).hasValue(1);
  }

  private void endOne() {
    open.decrementAndGet();
    drain.onWorkEnded();
  }
}
