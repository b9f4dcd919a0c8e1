package dev.sluice.gateway.warmup;

import static dev.sluice.gateway.warmup.Pacer.FULL_SPEED_REQUESTS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PacerTest {
  private long nowMicros = -7_000_000;
  private long compileMillis = 4_000;
  private final Pacer pacer =
      new Pacer(Duration.ofSeconds(5), () -> nowMicros, () -> compileMillis);

  private boolean isDoneAfterASecond(long compiledMillis, long requests) {
    nowMicros += 1_000_000;
    compileMillis += compiledMillis;
    return pacer.isDone(requests);
  }

  @Test
  void endsAtTheBoundWhileTheCompilerIsBusy() {
    for (int second = 1; second < 5; second++) {
      assertThat(isDoneAfterASecond(900, FULL_SPEED_REQUESTS)).isFalse();
    }
    assertThat(isDoneAfterASecond(900, 0)).isTrue();
  }

  @Test
  void endsEarlyAfterAWholeIdleSecondOnceEnoughIsSent() {
    assertThat(isDoneAfterASecond(0, FULL_SPEED_REQUESTS - 1)).isFalse();
    assertThat(pacer.isDone(FULL_SPEED_REQUESTS)).isFalse();
    assertThat(isDoneAfterASecond(900, FULL_SPEED_REQUESTS)).isFalse();
    assertThat(isDoneAfterASecond(10, FULL_SPEED_REQUESTS)).isTrue();
  }
}
