package dev.sluice.internal.activity;

import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.internal.admin.AdminResource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The beans that record activity, and their admin operations. */
@Configuration(proxyBeanMethods = false)
public class ActivityConfiguration {
  @Bean
  Activity sluiceActivity(Leaderboard board) {
    return new Activity(board);
  }

  @Bean
  Leaderboard sluiceLeaderboard(CoreProperties properties, RedisConnector redis, Time time) {
    LeaderboardStore store =
        properties.usesRedis()
            ? new RedisLeaderboardStore(
                redis.at("sluice.rate-limit.redis-url", properties.rateLimit().redisUrl()))
            : new MemoryLeaderboardStore(time);
    return new Leaderboard(store, time);
  }

  @Bean
  AdminResource sluiceLeaderboardAdmin(Leaderboard board, Time time) {
    return new LeaderboardAdmin(board, time);
  }
}
