package dev.sluice.internal.usage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.internal.StoredCounts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class CountReaderTest {
  private static final List<Limit> LIMITS = RateLimiterConfig.of("100/day").limits();

  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final List<String> inspected = new ArrayList<>();
  private final StoredCounts store =
      new StoredCounts() {
        @Override
        public Mono<Inspection> inspect(String id, List<Limit> limits) {
          inspected.add(id);
          return Mono.just(new Inspection(0, List.of(new Inspection.Balance(1, 0, 0))));
        }

        @Override
        public Mono<Void> reset(String id) {
          throw new AssertionError("Reading must change nothing.");
        }
      };
  private final CountReader reader = new CountReader(store, new Time(clock));

  @Test
  void pollingCostsABurstAndThenOneReadASecond() {
    for (int millis = 0; millis <= 60_000; millis += 10) {
      assertThat(reader.read("ann", LIMITS).block()).isNotNull();
      clock.advanceTimeBy(Duration.ofMillis(10));
    }
    assertThat(inspected).hasSize(CountReader.BURST + 60);

    reader.read("bob", LIMITS).block();
    assertThat(inspected).endsWith("bob");
  }
}
