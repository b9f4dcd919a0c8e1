package dev.sluice.internal.activity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.internal.activity.RefusalStore.Pool;
import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class LastRefusalsTest {
  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final RefusalStore store = new MemoryRefusalStore();
  private int written;
  private boolean storeIsDown;

  private final LastRefusals refusals =
      new LastRefusals(
          new RefusalStore() {
            @Override
            public Mono<Void> put(Pool pool, Map<String, Refusal> byId) {
              written += byId.size();
              return storeIsDown
                  ? Mono.error(new StoreUnavailableException("timeout"))
                  : store.put(pool, byId);
            }

            @Override
            public Mono<Map<String, Refusal>> get(Pool pool, List<String> ids) {
              return store.get(pool, ids);
            }
          },
          new Time(clock));

  LastRefusalsTest() {
    refusals.start();
  }

  private void refuse(String key, @Nullable String user, String rule, boolean shadow) {
    refusals.record(
        new LastRefusals.Origin("api", "RateLimit"),
        key,
        () -> new Subject("api", key, key),
        user,
        new RefusalCause(429, () -> rule, null, 1L, shadow));
  }

  private @Nullable String ruleOf(String id) {
    Refusal found = refusals.find(List.of(id)).block().get(id);
    return found == null ? null : found.rule();
  }

  @Test
  void aFloodOnOneKeyIsOneWriteOfItsLastRefusal() {
    for (int i = 1; i <= 50_000; i++) {
      refuse("hot", null, "rule " + i, false);
    }
    assertThat(written).isZero();
    clock.advanceTimeBy(Duration.ofSeconds(2));
    assertThat(written).isOne();
    assertThat(ruleOf("hot")).isEqualTo("rule 50000");
  }

  @Test
  void aFloodOfAnonymousKeysIsBoundedAndDisplacesNoCustomer() {
    for (int second = 0; second < 40; second++) {
      for (int i = 0; i < 2 * LastRefusals.MAX_KEYS; i++) {
        refuse(second + "-" + i, null, "1/s", false);
      }
      if (second == 1) {
        refuse("ann's key", "ann", "5/day", false);
      }
      clock.advanceTimeBy(Duration.ofSeconds(1));
    }
    assertThat(written).isBetween(RefusalStore.CAPACITY + 1, 40 * LastRefusals.MAX_KEYS_PER_FLUSH);
    assertThat(ruleOf("0-0")).isNull();
    assertThat(List.of(ruleOf("ann's key"), ruleOf(LastRefusals.userId("ann"))))
        .containsOnly("5/day");
  }

  @Test
  void anOutageOnlyDelaysAndAShadowHidesNothing() {
    storeIsDown = true;
    refuse("k", null, "real", false);
    clock.advanceTimeBy(Duration.ofSeconds(30));
    refuse("k", null, "shadow", true);
    storeIsDown = false;
    clock.advanceTimeBy(Duration.ofSeconds(3));
    assertThat(List.of(ruleOf("k"), ruleOf(LastRefusals.shadowId("k"))))
        .containsExactly("real", "shadow");

    refusals.stop();
    clock.advanceTimeBy(RefusalStore.RETENTION);
    assertThat(ruleOf("k")).isNull();
  }

  @Test
  void theStoreInMemoryKeepsItsContract() {
    assertContract(store);
  }

  @Test
  void theStoreInRedisKeepsItsContract() {
    try (RedisServer server = RedisServer.start();
        TestRedis redis = new TestRedis(server)) {
      assertContract(new RedisRefusalStore(redis.redis()));
      assertThat(server.keys()).hasSize(2).noneMatch(key -> server.cli("ttl", key).equals("-1"));
    }
  }

  private static Refusal refusalAt(long millis) {
    return new Refusal(
        Instant.ofEpochMilli(millis),
        "r",
        "Lock",
        "n",
        "é\"",
        "id",
        null,
        423,
        "busy",
        null,
        7L,
        false);
  }

  private static void assertContract(RefusalStore store) {
    store.put(Pool.VERIFIED, Map.of("oldest", refusalAt(2))).block();
    store.put(Pool.VERIFIED, Map.of("oldest", refusalAt(1))).block();
    assertThat(store.get(Pool.VERIFIED, List.of("oldest", "none")).block())
        .isEqualTo(Map.of("oldest", refusalAt(2)));
    assertThat(store.get(Pool.ANONYMOUS, List.of("oldest")).block()).isEmpty();

    for (int first = 0; first < RefusalStore.CAPACITY; first += 500) {
      Map<String, Refusal> batch = new HashMap<>();
      for (int i = first; i < first + 500; i++) {
        batch.put("k" + i, refusalAt(10 + i));
      }
      store.put(Pool.VERIFIED, batch).block();
    }
    assertThat(store.get(Pool.VERIFIED, List.of("oldest", "k0")).block()).containsOnlyKeys("k0");
  }
}
