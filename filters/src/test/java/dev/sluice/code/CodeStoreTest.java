package dev.sluice.code;

import static dev.sluice.SharedCluster.CLUSTER;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

class CodeStoreTest {
  @AutoClose private static final RedisServer SERVER = RedisServer.start();

  @Nested
  class InMemory extends CodeStoreContract {
    private final CodeStore store = new MemoryCodeStore(Time.real());

    @Override
    CodeStore store() {
      return store;
    }
  }

  @Nested
  class OnOneServer extends CodeStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(SERVER);

    @Override
    CodeStore store() {
      return new RedisCodeStore(redis.redis());
    }
  }

  @Nested
  class OnACluster extends CodeStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(CLUSTER);

    @Override
    CodeStore store() {
      return new RedisCodeStore(redis.redis());
    }
  }
}
