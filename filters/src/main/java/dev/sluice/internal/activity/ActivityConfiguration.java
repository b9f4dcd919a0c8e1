package dev.sluice.internal.activity;

import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.core.internal.redis.ScriptExecutor;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.RouteCatalog;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.key.KeySources;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Primary;
import org.springframework.util.function.SingletonSupplier;

/** The beans that record activity, and their admin operations. */
@Configuration(proxyBeanMethods = false)
public class ActivityConfiguration {
  private final CoreProperties properties;
  private final RedisConnector connector;
  private final Time time;

  ActivityConfiguration(CoreProperties properties, RedisConnector connector, Time time) {
    this.properties = properties;
    this.connector = connector;
    this.time = time;
  }

  @Bean
  @Primary
  Leaderboard sluiceLeaderboard() {
    return board("");
  }

  @Bean
  Leaderboard sluiceMostRefused() {
    return board("refused-");
  }

  @Bean
  LastRefusals sluiceLastRefusals() {
    return new LastRefusals(
        properties.usesRedis() ? new RedisRefusalStore(redis()) : new MemoryRefusalStore(), time);
  }

  @Bean
  Activity sluiceActivity(
      Leaderboard busiest,
      @Qualifier("sluiceMostRefused") Leaderboard mostRefused,
      LastRefusals lastRefusals,
      KeySources keys) {
    return new Activity(busiest, mostRefused, lastRefusals, keys.parse("user", false));
  }

  /** It asks for the resources late, because some of them need it. */
  @Bean
  RouteCatalog sluiceRouteCatalog(LiveRoutes routes, ObjectProvider<AdminResource> resources) {
    return new RouteCatalog(routes, SingletonSupplier.of(() -> resources.stream().toList()));
  }

  @Bean
  KeyLookup sluiceKeyLookup(Activity activity, RouteCatalog catalog) {
    return new KeyLookup(activity, catalog);
  }

  @Bean
  AdminResource sluiceActivityAdmin(Activity activity, KeyLookup lookup) {
    return new ActivityAdmin(activity, lookup, time);
  }

  private Leaderboard board(String keyPrefix) {
    return new Leaderboard(
        properties.usesRedis()
            ? new RedisLeaderboardStore(redis(), keyPrefix)
            : new MemoryLeaderboardStore(time),
        time);
  }

  private ScriptExecutor redis() {
    return connector.at("sluice.rate-limit.redis-url", properties.rateLimit().redisUrl());
  }
}
