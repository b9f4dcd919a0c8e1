package dev.sluice.consumer;

import static dev.sluice.SharedCluster.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.consumer.ConsumerStore.Changes;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class ConsumerStoreTest {
  @AutoClose private static final RedisServer SERVER = RedisServer.start();

  @Nested
  class InMemory extends ConsumerStoreContract {
    private final ConsumerStore store = new MemoryConsumerStore(Time.real(), 1 << 20);

    @Override
    ConsumerStore store() {
      return store;
    }

    @Test
    void whenFullItRefusesToGrowButStillRevokesAndDisables() {
      Consumers small = consumersIn(new MemoryConsumerStore(Time.real(), 500));
      small.save("ann", same -> same).block();
      small.addKey("ann", "k1", hash("1"), null).block();

      assertThatThrownBy(() -> small.save("bob", same -> same).block())
          .isInstanceOf(StoreUnavailableException.class);
      small.save("ann", old -> new Consumer("", Map.of(), true, old.keys())).block();
      small.revokeKey("ann", "k1").block();
      assertThat(small.save("bob", same -> same).block()).isEqualTo(Consumer.NEW);
    }
  }

  @Nested
  class OnOneServer extends ConsumerStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(SERVER);

    @Override
    ConsumerStore store() {
      return new RedisConsumerStore(redis.redis());
    }

    @Test
    void opensTheFormatOfTheFirstRelease() {
      redis.call(
          "HSET",
          key("records"),
          "old",
          """
          {"plan":"pro","claims":{"org":{"id":7}},"disabled":true,"keys":[{"id":"k1",\
          "sha256":"ab12","createdAtMillis":1798876800000,"expiresAtMillis":0}],"later":1}\
          """);
      redis.call("HSET", key("owners"), "ab12", "old");

      assertThat(store().findByKey("ab12").block().row().consumer())
          .isEqualTo(
              new Consumer(
                  "pro",
                  Map.of("org", Map.of("id", 7)),
                  true,
                  List.of(new Consumer.Key("k1", "ab12", 1798876800000L, 0))));
    }

    @Test
    void aWriteThatRedisHasLostLeavesAGapEvenIfOthersFollow() {
      create("kept", "lost");
      long position = store().changesAfter(-1, 1).block().position();
      redis.call("ZPOPMAX", key("log"));
      create("next");

      Changes changes = store().changesAfter(position, 10).block();
      assertThat(changes.continuous()).isFalse();
      assertThat(changes.position()).isGreaterThan(position);
    }

    @Test
    void theLogKeepsTenThousandChanges() {
      SERVER.cli(
          "eval",
          "redis.call('DEL', KEYS[1]) for i = 1, 10000 do redis.call('ZADD', KEYS[1], i, i .. ' x')"
              + " end",
          1,
          key("log"));
      create("one more");

      assertThat(store().changesAfter(1, 1).block().continuous()).isFalse();
      assertThat(store().changesAfter(2, 1).block().position()).isEqualTo(3);
    }

    @Test
    void nothingExpires() {
      create("durable");
      consumers().addKey("durable", "k1", hash("durable"), Duration.ofDays(1)).block();
      assertThat(List.of("records", "owners", "index", "log"))
          .allMatch(name -> redis.call("PTTL", key(name)).number() == -1);
    }

    private String key(String name) {
      return redis.redis().key("{consumers}:" + name);
    }
  }

  @Nested
  class OnACluster extends ConsumerStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(CLUSTER);

    @Override
    ConsumerStore store() {
      return new RedisConsumerStore(redis.redis());
    }
  }
}
