package dev.sluice.usage;

import dev.sluice.admin.AdminResource;
import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.redis.RedisConnector;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class UsageAutoConfiguration {
  @Bean
  Leaderboard sluiceLeaderboard(SluiceProperties properties, RedisConnector redis, Time time) {
    BoardStore store =
        properties.usesRedis()
            ? new RedisBoardStore(
                redis.at("sluice.rate-limit.redis-url", properties.rateLimit().redisUrl()))
            : new MemoryBoardStore(time);
    return new Leaderboard(store, time);
  }

  @Bean
  AdminResource sluiceTopAdmin(Leaderboard board, Time time) {
    return new TopAdmin(board, time);
  }
}
