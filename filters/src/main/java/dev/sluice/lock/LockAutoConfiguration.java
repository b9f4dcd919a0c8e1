package dev.sluice.lock;

import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.filter.FilterKit;
import dev.sluice.lock.LockSettings.Mode;
import dev.sluice.lock.RedisSemaphoreStore.Kind;
import dev.sluice.redis.Redis;
import dev.sluice.redis.RedisConnector;
import io.micrometer.core.instrument.Counter;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class LockAutoConfiguration {
  private static final String REDLOCK_NODES = "sluice.lock.redlock-nodes";

  @Bean
  LockGatewayFilterFactory sluiceLock(
      SluiceProperties properties, RedisConnector redis, FilterKit kit) {
    Map<Mode, Semaphore> semaphores = new EnumMap<>(Mode.class);
    SemaphoreStore single =
        properties.usesRedis()
            ? watched(redis.shared(), kit)
            : new MemorySemaphoreStore(kit.time());
    semaphores.put(Mode.SINGLE, new Semaphore(single, kit.time()));
    List<String> urls = properties.lock().redlockNodes();
    if (!urls.isEmpty()) {
      semaphores.put(Mode.REDLOCK, new Semaphore(redlock(urls, redis, kit.time()), kit.time()));
    }
    return new LockGatewayFilterFactory(semaphores, kit);
  }

  private static SemaphoreStore watched(Redis redis, FilterKit kit) {
    RedisSemaphoreStore store = new RedisSemaphoreStore(redis, Kind.LOCK);
    Counter expired = kit.registry().counter("sluice.lock.expired");
    store.onLapse(id -> expired.increment());
    return store;
  }

  static RedlockStore redlock(List<String> urls, RedisConnector redis, Time time) {
    List<Redis> servers = urls.stream().map(url -> redis.at(REDLOCK_NODES, url)).toList();
    long distinct = servers.stream().map(Redis::toString).distinct().count();
    if (distinct < servers.size() || distinct < 3 || distinct % 2 == 0) {
      throw new ConfigurationMistake("list an odd number of different servers, three or more.")
          .at(REDLOCK_NODES);
    }
    return new RedlockStore(
        servers.stream().map(server -> new RedisSemaphoreStore(server, Kind.LOCK)).toList(), time);
  }

  @Bean
  ConcurrencyLimitGatewayFilterFactory sluiceConcurrencyLimit(
      SluiceProperties properties, RedisConnector redis, FilterKit kit) {
    SemaphoreStore store =
        properties.usesRedis()
            ? new RedisSemaphoreStore(redis.shared(), Kind.SLOT)
            : new MemorySemaphoreStore(kit.time());
    IntSupplier gateways = properties.usesRedis() ? redis.shared().joinFleet() : () -> 1;
    return new ConcurrencyLimitGatewayFilterFactory(
        new Semaphore(store, kit.time()), gateways, kit);
  }
}
