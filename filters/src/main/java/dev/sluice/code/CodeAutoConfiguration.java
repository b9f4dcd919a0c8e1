package dev.sluice.code;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.filter.FilterSupport;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class CodeAutoConfiguration {
  @Bean
  CodeStore sluiceCodeStore(CoreProperties properties, RedisConnector redis, Time time) {
    return properties.usesRedis() ? new RedisCodeStore(redis.shared()) : new MemoryCodeStore(time);
  }

  @Bean
  AdminResource sluiceCodesAdmin() {
    return new CodesAdmin();
  }

  @Bean
  IssueCodeGatewayFilterFactory sluiceIssueCode(
      CodeStore store, RateLimiters limiters, FilterSupport support) {
    return new IssueCodeGatewayFilterFactory(store, limiters, support);
  }

  @Bean
  RequireCodeGatewayFilterFactory sluiceRequireCode(CodeStore store, FilterSupport support) {
    return new RequireCodeGatewayFilterFactory(store, support);
  }
}
