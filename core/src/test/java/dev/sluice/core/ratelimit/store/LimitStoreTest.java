package dev.sluice.core.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.core.ratelimit.local.Simulation;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseRequest;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseReturn;
import dev.sluice.core.ratelimit.store.StoreRequest.OutageCharge;
import dev.sluice.core.ratelimit.store.StoreRequest.Refund;
import dev.sluice.testkit.RedisCluster;
import dev.sluice.testkit.RedisServer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class LimitStoreTest {
  private static final String FILL_LOG =
      """
      for time = ARGV[1] + ARGV[2] + 1, ARGV[1] + ARGV[2] + 10000 do
        redis.call('ZADD', KEYS[2], time, cmsgpack.pack(time, 1))
      end
      redis.call('SET', KEYS[1], cmsgpack.pack(42, 100000, ARGV[1] + 100000), 'EX', 3600)\
      """;

  @AutoClose private static final RedisServer SERVER = RedisServer.start();
  @AutoClose private static final RedisCluster CLUSTER = RedisCluster.start(0);

  @Nested
  class InMemory extends LimitStoreContract {
    @Override
    ClockedStore newStore() {
      return ClockedStore.inMemory();
    }
  }

  @Nested
  class OnACluster extends RedisLimitStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(CLUSTER);

    @Override
    ClockedStore newStore() {
      return ClockedStore.in(redis);
    }
  }

  @Nested
  class OnOneServer extends RedisLimitStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(SERVER);

    @Override
    ClockedStore newStore() {
      return ClockedStore.in(redis);
    }

    @Test
    void aKeyLivesUntilItsSlowestBucketIsFull() {
      String key = redis.redis().key("r:" + key("1/s").id());
      acquire(0, "24/day", 1);
      acquire(0, "1/s", 1);
      assertThat(redis.call("TTL", key).number()).isBetween(3_500L, 3_601L);
    }

    /** The second request has an empty state to read, so the script works out its result. */
    @ParameterizedTest
    @ValueSource(strings = {"2/min burst 100", "1000000/s, 7/day", "1/120month"})
    void aFirstTokenHasTheResultAndStateThatTheScriptWouldGiveIt(String limits) {
      String state = redis.redis().key("r:" + id);
      String read = "return {redis.call('GET', KEYS[1]), redis.call('PTTL', KEYS[1])}";
      StoreResult first = acquire(0, limits, 1);
      Reply shortcut = redis.redis().run(new Script(read), List.of(state), List.of()).block();
      redis.call("SET", state, "");
      StoreResult second = acquire(0, limits, 1);
      Reply general = redis.redis().run(new Script(read), List.of(state), List.of()).block();

      assertThat(first).isEqualTo(second);
      assertThat(shortcut.bytes()).isEqualTo(general.bytes());
      assertThat(shortcut.number()).isCloseTo(general.number(), within(5_000L));
    }

    /** These bytes are a released format: every later version must read them like this. */
    @Test
    void readsFormatOne() {
      String day = "2c" + "04" + "cf000663e2b45cc000";
      String minuteWithLease =
          "24"
              + "09"
              + "cf000663e2b45cc000"
              + "95"
              + "90"
              + "07"
              + "08"
              + "cf000663e2b45cc000"
              + "00";
      redis.call(
          "SET",
          redis.redis().key("r:" + key("1/s").id()),
          (Object) HexFormat.of().parseHex(day + minuteWithLease));

      assertThat(available(acquire(0, "10/day, 60/min"))).containsExactly(6L, 51L);
      assertThat(available(returnLease(0, "60/min", new LeaseReturn(7, 8, List.of(0L)))))
          .containsExactly(59L);
    }

    /** Earlier scripts expire a lease 7 s after its stored time, and keep the TTL for a receipt. */
    @Test
    void aLongLeaseIsStoredSoThatEarlierScriptsKeepIt() {
      String state = redis.redis().key("r:" + id);
      LeaseRequest request = new LeaseRequest(7, 8, 0, 1, true, true);
      store.executeAt(
          0,
          new Acquire(key("600/min"), List.of(1L), request, LeaseReturn.NONE, OutageCharge.NONE));

      String start = "cf%016x".formatted(ClockedStore.START);
      String storedAt = "cf%016x".formatted(ClockedStore.START + 25 * Time.SECOND);
      String receipt =
          "d3ffff000000000000" + "00" + "cf%016x".formatted(ClockedStore.START + 32 * Time.SECOND);
      assertThat(HexFormat.of().formatHex(redis.call("GET", state).bytes()))
          .startsWith("24" + "09" + start)
          .contains("02f9", "0308", "04" + storedAt)
          .endsWith(receipt);
      assertThat(redis.call("TTL", state).number()).isBetween(25L, 34L);
    }

    @Test
    void aLogOfAHundredThousandEntriesInFormatOneExpiresInBatches() {
      BucketKey key = key("100000/h sliding-window");
      String state = redis.redis().key("r:" + id);
      String log = redis.redis().key("w:{" + state + "}42");
      for (int entries = 0; entries < 100_000; entries += 10_000) {
        SERVER.cli("eval", FILL_LOG, 2, state, log, ClockedStore.START, entries);
      }

      long calls = SERVER.scriptCalls();
      assertThat(store.inspectAt(3_600 * Time.SECOND + 30_000, key).balances().get(0).available())
          .isEqualTo(30_000);
      assertThat(available(acquire(3_600 * Time.SECOND + 99_990, "100000/h sliding-window", 1)))
          .containsExactly(99_989L);
      assertThat(SERVER.scriptCalls() - calls).isGreaterThan(100_000 / 500);
      assertThat(SERVER.cli("zcard", log)).isEqualTo("11");
    }

    @Test
    void aKeyKeepsABoundedNumberOfReceiptsForTenMinutes() {
      String state = redis.redis().key("r:" + id);
      for (int process = 1; process <= 100; process++) {
        charge(0, "1000/day", new OutageCharge(process, 0, 1, List.of(1L)));
      }
      assertThat(redis.call("STRLEN", state).number()).isBetween(64 * 11L, 66 * 12L);
      assertThat(available(acquire(601 * Time.SECOND, "1000/day"))).containsExactly(906L);
      assertThat(redis.call("STRLEN", state).number()).isLessThan(20);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
    void theScriptAndItsModelGiveTheSameResults(int seed) {
      ClockedStore lua = newStore();
      List<Simulation.Step> steps = Simulation.chaotic(seed, OnStoreFailure.LOCAL).steps();
      assertThat(steps).hasSizeGreaterThan(10);
      for (Simulation.Step step : steps.subList(0, Math.min(steps.size(), 1_500))) {
        assertThat(lua.executeAt(step.at(), step.request()))
            .as("%s", step)
            .isEqualTo(step.result());
      }
    }

    @ParameterizedTest
    @ValueSource(
        strings = {
          "40/s, 600/min",
          "600/min burst 100; 300/min burst 30; 60/min burst 10",
          "80/s fixed-window",
          "150/2s sliding-window",
          "40/s burst 10 leaky-bucket"
        })
    void theScriptAndTheMemoryStoreGiveTheSameResultsWithoutLeases(String limits) {
      ClockedStore lua = newStore();
      ClockedStore memory = ClockedStore.inMemory();
      Random random = new Random(1);
      String[] alternatives = limits.split(";", -1);
      long now = 0;
      for (int i = 0; i < 400; i++) {
        now += 1 + random.nextLong(100 * Time.MILLISECOND);
        BucketKey key = key(alternatives[random.nextInt(alternatives.length)]);
        long age = random.nextLong(Time.SECOND);
        StoreRequest request =
            random.nextInt(5) == 0
                ? new Refund(key, random.nextLong(-5, 6), age, age / 2)
                : new Acquire(key, 1 + random.nextInt(10));
        assertThat(memory.executeAt(now, request))
            .as("%s at %d", request, now)
            .isEqualTo(lua.executeAt(now, request));
      }
    }
  }
}
