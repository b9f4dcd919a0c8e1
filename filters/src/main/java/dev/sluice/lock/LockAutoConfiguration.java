package dev.sluice.lock;

import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.LiveRoutes;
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
  LocksAdmin sluiceLocks(
      SluiceProperties properties, RedisConnector redis, LiveRoutes routes, FilterKit kit) {
    Map<Mode, LocksAdmin.Locks> byMode = new EnumMap<>(Mode.class);
    LockStore single =
        properties.usesRedis()
            ? watched(redis.shared(), kit)
            : new MemorySemaphoreStore(kit.time());
    byMode.put(Mode.SINGLE, new LocksAdmin.Locks(single, kit.time()));
    List<String> urls = properties.lock().redlockNodes();
    if (!urls.isEmpty()) {
      byMode.put(Mode.REDLOCK, new LocksAdmin.Locks(redlock(urls, redis, kit.time()), kit.time()));
    }
    return new LocksAdmin(byMode, routes);
  }

  @Bean
  LockGatewayFilterFactory sluiceLock(LocksAdmin locks, FilterKit kit) {
    Map<Mode, Semaphore> semaphores = new EnumMap<>(Mode.class);
    locks.byMode().forEach((mode, each) -> semaphores.put(mode, each.semaphore()));
    return new LockGatewayFilterFactory(semaphores, kit);
  }

  private static LockStore watched(Redis redis, FilterKit kit) {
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
