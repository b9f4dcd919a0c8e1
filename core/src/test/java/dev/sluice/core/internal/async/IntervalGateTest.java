package dev.sluice.core.internal.async;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class IntervalGateTest {
  private final IntervalGate gate = new IntervalGate(10);

  @Test
  void theFirstCallerPassesAlsoAtANegativeTime() {
    assertThat(passes(gate, -500, -500)).containsExactly(-500);
  }

  @Test
  void theIntervalBeginsAtTheLastPass() {
    assertThat(passes(gate, 0, 9, 10, 19, 55, 55, 60, 64, 65)).containsExactly(0, 10, 55, 65);
  }

  @Test
  void aClosedGateOpensAfterOneInterval() {
    assertThat(passes(IntervalGate.closed(10, 100), 100, 109, 110, 119)).containsExactly(110);
  }

  @Test
  void oneOfManyThreadsPassesInEachInterval() {
    AtomicIntegerArray passed = new AtomicIntegerArray(100_000);

    IntStream.range(0, 4)
        .parallel()
        .forEach(
            thread ->
                IntStream.range(0, passed.length())
                    .filter(interval -> gate.tryPass(interval * 10L))
                    .forEach(passed::incrementAndGet));

    assertThat(IntStream.range(0, passed.length()).map(passed::get).distinct()).containsExactly(1);
  }

  private static long[] passes(IntervalGate gate, long... timesMicros) {
    return LongStream.of(timesMicros).filter(gate::tryPass).toArray();
  }
}
