package dev.sluice.code;

import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.filter.FilterKit;
import dev.sluice.redis.RedisConnector;
import dev.sluice.usage.Quota;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class CodeAutoConfiguration {
  @Bean
  CodeStore sluiceCodeStore(SluiceProperties properties, RedisConnector redis, Time time) {
    return properties.usesRedis() ? new RedisCodeStore(redis.shared()) : new MemoryCodeStore(time);
  }

  @Bean
  IssueCodeGatewayFilterFactory sluiceIssueCode(
      CodeStore store, Quota.Reader quotas, FilterKit kit) {
    return new IssueCodeGatewayFilterFactory(store, quotas, kit);
  }

  @Bean
  RequireCodeGatewayFilterFactory sluiceRequireCode(CodeStore store, FilterKit kit) {
    return new RequireCodeGatewayFilterFactory(store, kit);
  }
}
