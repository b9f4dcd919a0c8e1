package dev.sluice.internal.usage;

import static dev.sluice.SharedCluster.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.testkit.FlakyLink;
import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import reactor.core.scheduler.Schedulers;

class UsageStoreTest {
  @AutoClose private static final RedisServer SERVER = RedisServer.start();

  @AutoClose private static final TestRedis TO_SERVER = new TestRedis(SERVER);
  @AutoClose private static final TestRedis TO_CLUSTER = new TestRedis(CLUSTER);

  private static final Counts ONE = new Counts(1, 1, 0);

  private static void addUntilConfirmed(UsageStore store, Batch batch) {
    await()
        .pollDelay(Duration.ZERO)
        .ignoreException(StoreUnavailableException.class)
        .until(() -> store.add(batch).thenReturn(true).block());
  }

  @Test
  void usersKeepTheirShards() {
    assertThat(Stream.of("ann", "bob", "user-1", "user-2").map(RowId::shardOf))
        .containsExactly(48, 27, 36, 12);
  }

  @Nested
  class InMemory extends UsageStoreContract {
    private final AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
    private final Time time = new Time(Schedulers.parallel(), now::get);
    private UsageStore store = new MemoryUsageStore(time, Long.MAX_VALUE);

    @Override
    UsageStore store() {
      return store;
    }

    @Test
    void aFullStoreRefusesUntilAMonthExpires() {
      store = new MemoryUsageStore(time, 1);
      add(change("ann", "api", 1, 1, 1, 0));
      Batch next = batch(change("ann", "api", 2, 1, 1, 0));

      now.set(month.atEndOfMonth().plusDays(400).atTime(23, 59).toInstant(ZoneOffset.UTC));
      assertThatThrownBy(store.add(next)::block).isInstanceOf(StoreUnavailableException.class);
      assertThat(totals(null, "ann")).containsExactly(ONE);

      now.set(now.get().plusSeconds(60));
      assertThat(totals(null, "ann")).isEmpty();
      store.add(next).block();
    }
  }

  @Nested
  class OnOneServer extends UsageStoreContract {
    private final UsageStore store = new RedisUsageStore(TO_SERVER.redis());

    @Override
    UsageStore store() {
      return store;
    }

    @Test
    void processesNumberTheirBatchesIndependently() {
      Batch batch = batch(change("ann", "api", 1, 1, 1, 0));
      store.add(batch).block();
      new RedisUsageStore(TO_SERVER.redis()).add(batch).block();

      assertThat(totals(null, "ann")).containsExactly(new Counts(2, 2, 0));
    }

    @Test
    void aBatchWhoseReplyWasLostCountsOnce() {
      try (FlakyLink link = FlakyLink.to(SERVER.port());
          TestRedis flaky = new TestRedis(link.settings())) {
        UsageStore cut = new RedisUsageStore(flaky.redis());
        cut.add(batch(change("ann", "api", 1, 1, 1, 0))).block();
        Batch batch = batch(change("ann", "api", 7, 1, 1, 0));

        link.cutAtReplyTo(";7,1,1,0");
        assertThatThrownBy(cut.add(batch)::block).isInstanceOf(StoreUnavailableException.class);
        assertThat(totals(7, "ann")).containsExactly(ONE);
        addUntilConfirmed(cut, batch);
      }
      assertThat(totals(7, "ann")).containsExactly(ONE);
    }

    @Test
    void aFullRedisTakesNoPartOfABatchAndCanBeRead() {
      add(change("ann", "api", 1, 1, 1, 0));
      Batch batch = batch(change("ann", "api", 1, 1, 1, 0), change("ann", "new", 1, 1, 1, 0));

      SERVER.cli("CONFIG", "SET", "maxmemory", "1");
      try {
        assertThatThrownBy(store.add(batch)::block).isInstanceOf(StoreUnavailableException.class);
        assertThat(totals(null, "ann")).containsExactly(ONE);
      } finally {
        SERVER.cli("CONFIG", "SET", "maxmemory", "0");
      }
      addUntilConfirmed(store, batch);
      assertThat(totals(null, "ann")).containsExactly(new Counts(2, 2, 0), ONE);
    }

    @Test
    void aRedisThatMayEvictIsNotReadAsEmpty() {
      try (RedisServer evicting =
              RedisServer.start("--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru");
          TestRedis redis = new TestRedis(evicting)) {
        assertThatThrownBy(
                new RedisUsageStore(redis.redis()).read(month, 0, UsageReader.START, 1)::block)
            .hasMessageContaining("sluice.redis.allow-eviction");
      }
    }

    @Test
    void aMonthExpires400DaysAfterItsEnd() {
      add(change("ann", "api", 1, 1, 1, 0));
      long expiry = month.plusMonths(1).atDay(1).plusDays(400).toEpochDay() * 86_400;

      assertThat(SERVER.keys())
          .filteredOn(key -> key.contains(month.toString()))
          .hasSize(2)
          .allSatisfy(key -> assertThat(SERVER.cli("EXPIRETIME", key)).isEqualTo("" + expiry));
    }
  }

  @Nested
  class OnACluster extends UsageStoreContract {
    private final UsageStore store = new RedisUsageStore(TO_CLUSTER.redis());

    @Override
    UsageStore store() {
      return store;
    }

    @Test
    void aBatchCountsOnceWhenItsSlotMoves() {
      Batch batch = batch(change("ann", "api", 1, 1, 1, 0));
      store.add(batch).block();
      String tag = "{" + batch.shard() + "}";
      RedisServer from = CLUSTER.masterOf(tag);
      RedisServer to =
          CLUSTER.masters().stream().filter(other -> !other.equals(from)).findAny().orElseThrow();

      CLUSTER.moveSlot(CLUSTER.slotOf(tag), to, () -> store.add(batch).onErrorComplete().block());
      addUntilConfirmed(store, batch);

      assertThat(totals(null, "ann")).containsExactly(ONE);
    }
  }
}
