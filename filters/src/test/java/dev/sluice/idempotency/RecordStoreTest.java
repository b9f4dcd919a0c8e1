package dev.sluice.idempotency;

import static dev.sluice.SharedCluster.CLUSTER;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

class RecordStoreTest {
  @AutoClose private static final RedisServer SERVER = RedisServer.start();

  @Nested
  class InMemory extends RecordStoreContract {
    private final RecordStore store = new MemoryRecordStore(Time.real());

    @Override
    RecordStore store() {
      return store;
    }
  }

  @Nested
  class OnOneServer extends RecordStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(SERVER);

    @Override
    RecordStore store() {
      return new RedisRecordStore(redis.redis());
    }
  }

  @Nested
  class OnACluster extends RecordStoreContract {
    @AutoClose private final TestRedis redis = new TestRedis(CLUSTER);

    @Override
    RecordStore store() {
      return new RedisRecordStore(redis.redis());
    }
  }
}
