package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.test.scheduler.VirtualTimeScheduler;

class FileWatchTest {
  @Test
  void aFileThatIsRewrittenEverySecondIsStillReported(@TempDir Path folder) throws IOException {
    VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    Path file = Files.writeString(folder.resolve("application.yml"), "start");
    FileWatch watch = new FileWatch(new Time(clock));
    watch.add(List.of(file));

    List<Integer> reportedAtMillis = new ArrayList<>();
    for (int millis = 400; millis <= 9_000; millis += 400) {
      clock.advanceTimeBy(Duration.ofMillis(400));
      Files.writeString(file, "version " + millis / 1_000);
      if (watch.hasSettled()) {
        reportedAtMillis.add(millis);
      }
    }
    assertThat(reportedAtMillis).containsExactly(3_600, 7_600);
  }

  @Test
  void theEndOfAChangeIsSeenOnceAndAheadOfItsReport(@TempDir Path folder) throws IOException {
    VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    Path file = Files.writeString(folder.resolve("application.yml"), "old");
    FileWatch watch = new FileWatch(new Time(clock));
    watch.add(List.of(file));
    Files.writeString(file, "new");
    List<String> events = new ArrayList<>();
    for (int millis = 400; millis <= 4_000; millis += 400) {
      clock.advanceTimeBy(Duration.ofMillis(400));
      if (watch.hasSettled()) {
        events.add("settled at " + millis);
      } else if (watch.hasJustStopped()) {
        events.add("stopped at " + millis);
      }
    }
    assertThat(events).containsExactly("stopped at 800", "settled at 2400");
  }
}
