package dev.sluice.internal.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.internal.history.HistoryStore.Report;
import dev.sluice.testkit.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class HistoryTest {
  private static final long FIRST_MINUTE = 30_000_000;

  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final Map<String, Long> refused = new HashMap<>();
  private final HistoryStore store = new MemoryHistoryStore();
  private boolean repliesAreLost;

  private final HistoryStore unreliable =
      new HistoryStore() {
        @Override
        public Mono<Void> add(Report report) {
          return store
              .add(report)
              .then(
                  repliesAreLost
                      ? Mono.error(new StoreUnavailableException("timeout"))
                      : Mono.empty());
        }

        @Override
        public Mono<Map<Long, Traffic>> byMinute(long first, long last, @Nullable String route) {
          return store.byMinute(first, last, route);
        }

        @Override
        public Flux<Map.Entry<String, Traffic>> byRoute(long first, long last) {
          return store.byRoute(first, last);
        }
      };

  HistoryTest() {
    clock.advanceTimeTo(Instant.ofEpochSecond(FIRST_MINUTE * 60));
    TrafficMeters meters = new TrafficMeters(registry, () -> Map.copyOf(refused));
    new HistoryRecorder(unreliable, meters::takeByRoute, new Time(clock)).start();
  }

  private void request(String route, String status) {
    registry.timer("sluice.requests", "route", route, "status", status).record(Duration.ZERO);
  }

  private Map<Long, Traffic> recorded() {
    return store.byMinute(FIRST_MINUTE - 5, FIRST_MINUTE + 5, null).block();
  }

  @Test
  void trafficCountsInItsOwnMinuteAndAnIdleMinuteIsZero() {
    clock.advanceTimeBy(Duration.ofMillis(59_999));
    List.of("2xx", "4xx", "5xx").forEach(status -> request("api", status));
    refused.put("api", 1L);
    clock.advanceTimeBy(Duration.ofMillis(2));
    request("llm", "2xx");
    registry.counter("sluice.llm.tokens", "route", "llm").increment(19);
    clock.advanceTimeBy(Duration.ofSeconds(70));

    assertThat(recorded())
        .isEqualTo(
            Map.of(
                FIRST_MINUTE,
                new Traffic(3, 1, 1, 0),
                FIRST_MINUTE + 1,
                new Traffic(1, 0, 0, 19),
                FIRST_MINUTE + 2,
                Traffic.NONE));
  }

  @Test
  void aReportWhoseReplyWasLostCountsOnceAndLaterOnesWait() {
    repliesAreLost = true;
    for (int i = 0; i < 4; i++) {
      request("api", "2xx");
      clock.advanceTimeBy(Duration.ofSeconds(30));
    }
    repliesAreLost = false;
    clock.advanceTimeBy(Duration.ofSeconds(5));

    assertThat(recorded())
        .containsEntry(FIRST_MINUTE, new Traffic(2, 0, 0, 0))
        .containsEntry(FIRST_MINUTE + 1, new Traffic(2, 0, 0, 0));
  }

  @Test
  void aRouteThatIsRemovedAndRestoredCountsOn() {
    request("api", "2xx");
    clock.advanceTimeBy(Duration.ofSeconds(5));
    registry.clear();
    request("api", "2xx");
    clock.advanceTimeBy(Duration.ofSeconds(5));

    assertThat(recorded().get(FIRST_MINUTE).requests()).isEqualTo(2);
  }

  @Test
  void theStoreInMemoryKeepsItsContract() {
    assertContract(new MemoryHistoryStore());
  }

  @Test
  void theStoreInRedisKeepsItsContract() {
    try (RedisServer server = RedisServer.start();
        TestRedis redis = new TestRedis(server)) {
      assertContract(new RedisHistoryStore(redis.redis()));
      assertThat(server.keys()).noneMatch(key -> server.cli("ttl", key).equals("-1"));
    }
  }

  private static void assertContract(HistoryStore store) {
    Traffic some = new Traffic(5, 2, 1, 3_000_000_000_000L);
    List<Map.Entry<String, Traffic>> full =
        IntStream.range(0, HistoryStore.MAX_ROUTES)
            .mapToObj(i -> Map.entry("r" + i, some))
            .toList();
    Report second =
        new Report(2, 1_000, some, List.of(Map.entry("late", some), Map.entry("r0", some)));
    List.of(
            new Report(1, 1_000, some, full),
            second,
            second,
            new Report(3, 1_200, Traffic.NONE, List.of()))
        .forEach(report -> store.add(report).block());

    Map<Long, Traffic> twice = Map.of(1_000L, some.plus(some), 1_200L, Traffic.NONE);
    assertThat(store.byMinute(0, 1_439, null).block()).isEqualTo(twice);
    assertThat(store.byMinute(0, 1_439, "r0").block()).isEqualTo(twice);
    assertThat(store.byRoute(990, 1_200).collectList().block())
        .hasSize(HistoryStore.MAX_ROUTES)
        .contains(Map.entry("r0", some.plus(some)), Map.entry("r99", some));
  }
}
