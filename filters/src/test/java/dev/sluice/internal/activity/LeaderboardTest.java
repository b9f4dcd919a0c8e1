package dev.sluice.internal.activity;

import static dev.sluice.SharedCluster.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.TestKeys;
import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

@Tag("slow")
class LeaderboardTest {
  private static final Instant NEW_YEARS_EVE = Instant.parse("2026-12-31T23:59:58Z");
  private static final KeySource SOURCE = TestKeys.source("user");

  @AutoClose private static final RedisServer SERVER = RedisServer.start();

  private static Usage usage(String user, long requests, long refused) {
    return new Usage(SOURCE.keyOf(List.of(user)).orElseThrow().subjectIn("api"), requests, refused);
  }

  @ParameterizedTest
  @CsvSource({"2026-12-31, 2026-W53", "2027-01-03, 2026-W53", "2027-01-04, 2027-W01"})
  void weeksBelongToTheirIsoYear(String day, String week) {
    assertThat(LeaderboardPeriod.parse("week", Instant.parse(day + "T12:00:00Z"))).isEqualTo(week);
  }

  /** A gateway in virtual time. */
  private static final class Gateway {
    final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    final Time time = new Time(clock);
    final Leaderboard board;

    Gateway(Function<Time, LeaderboardStore> store) {
      clock.advanceTimeTo(NEW_YEARS_EVE);
      board = new Leaderboard(store.apply(time), time);
      board.start();
    }

    void request(String user, boolean refused) {
      Key key = SOURCE.keyOf(List.of(user)).orElseThrow();
      board.count("api", key, key.idIn("api"), 1, refused);
    }

    List<Usage> top(String period) {
      return board.top(period).collectList().block();
    }
  }

  @Test
  void aRequestCountsInItsOwnPeriodsWithinFiveSeconds() {
    Gateway gateway = new Gateway(MemoryLeaderboardStore::new);
    gateway.clock.advanceTimeBy(Duration.ofMillis(1_999));
    gateway.request("ann", false);
    gateway.clock.advanceTimeBy(Duration.ofMillis(2));
    gateway.request("ann", true);
    gateway.clock.advanceTimeBy(Duration.ofSeconds(5));

    assertThat(gateway.top("2026-12-31T23")).containsExactly(usage("ann", 1, 0));
    assertThat(gateway.top("2027-01-01")).containsExactly(usage("ann", 1, 1));
    assertThat(gateway.top("2026-W53")).containsExactly(usage("ann", 2, 1));
  }

  @Test
  void aMillionKeysSendBoundedBatchesAndDoNotHideABusyOne() {
    List<Usage> sent = new ArrayList<>();
    Gateway gateway =
        new Gateway(
            time ->
                new LeaderboardStore() {
                  @Override
                  public Mono<Boolean> contains(String period, Subject subject) {
                    return Mono.just(false);
                  }

                  final LeaderboardStore memory = new MemoryLeaderboardStore(time);

                  @Override
                  public Mono<Void> add(Instant instant, List<Usage> batch) {
                    sent.addAll(batch);
                    return memory.add(instant, batch);
                  }

                  @Override
                  public Flux<Usage> top(String period, int limit) {
                    return memory.top(period, limit);
                  }
                });
    for (int i = 0; i < 1_000_000; i++) {
      gateway.request(i % 500 == 0 ? "busy" : "user-" + i, false);
      if (i % 50_000 == 49_999) {
        gateway.clock.advanceTimeBy(Duration.ofSeconds(2));
      }
    }
    gateway.clock.advanceTimeBy(Duration.ofMinutes(5));

    assertThat(gateway.top("2026-W53").get(0)).isEqualTo(usage("busy", 2_000, 0));
    assertThat(sent)
        .as("1,000 for each of 20 batches, and the 9,000 that may wait")
        .hasSize(29_000);
  }

  abstract static class Contract {
    abstract LeaderboardStore store();

    List<Usage> top(String period, int limit) {
      return store().top(period, limit).sort(Usage.BUSIEST_FIRST).collectList().block();
    }

    @Test
    void addsUpInEveryPeriodOfTheMoment() {
      store().add(NEW_YEARS_EVE, List.of(usage("ann", 3, 1), usage("<b> ü", 4, 0))).block();
      store().add(NEW_YEARS_EVE.minusSeconds(3_600), List.of(usage("ann", 5, 2))).block();

      assertThat(top("2026-12-31T23", 9)).containsExactly(usage("<b> ü", 4, 0), usage("ann", 3, 1));
      assertThat(top("2026-12-31", 1)).containsExactly(usage("ann", 8, 3));
      assertThat(top("2026-W52", 9)).isEmpty();
    }

    @Test
    void aFullBoardStaysBoundedAndLetsASteadyNewcomerClimb() {
      Instant instant = Instant.parse("2027-03-01T00:00:00Z");
      store()
          .add(
              instant,
              IntStream.range(0, LeaderboardStore.CAPACITY + 50)
                  .mapToObj(i -> usage("early-" + i, 5, 1))
                  .toList())
          .block();
      for (int i = 0; i < 20; i++) {
        store().add(instant, List.of(usage("steady", 1, 0), usage("once-" + i, 1, 1))).block();
      }

      assertThat(top("2027-03-01", 1_000_000))
          .hasSize(LeaderboardStore.CAPACITY)
          .startsWith(usage("steady", 20, 0));
    }
  }

  @Nested
  class InMemory extends Contract {
    private final LeaderboardStore store = new MemoryLeaderboardStore(Time.real());

    @Override
    LeaderboardStore store() {
      return store;
    }
  }

  @Nested
  class OnACluster extends Contract {
    @AutoClose private final TestRedis redis = new TestRedis(CLUSTER);

    @Override
    LeaderboardStore store() {
      return new RedisLeaderboardStore(redis.redis(), "");
    }
  }

  @Nested
  class OnOneServer extends Contract {
    @AutoClose private final TestRedis redis = new TestRedis(SERVER);

    @Override
    LeaderboardStore store() {
      return new RedisLeaderboardStore(redis.redis(), "");
    }

    @AfterEach
    void everyKeyExpiresAndNoNoteOutlivesItsPlace() {
      assertThat(SERVER.keys())
          .isNotEmpty()
          .allSatisfy(key -> assertThat(redis.call("TTL", key).number()).isPositive());
      assertThat(redis.call("HLEN", redis.redis().key("n:{top}2027-03-01")).number())
          .isLessThanOrEqualTo(LeaderboardStore.CAPACITY + 71);
    }
  }
}
