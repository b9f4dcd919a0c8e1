package dev.sluice.defer;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.key.Secret;
import dev.sluice.internal.transport.UpstreamClient;
import dev.sluice.internal.upstream.ProxyHeaders;
import dev.sluice.internal.upstream.UpstreamTimeouts;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class DeferAutoConfiguration {
  @Bean
  DeferGatewayFilterFactory sluiceDefer(
      ObjectProvider<JobStore> store, ProxyHeaders proxyHeaders, FilterSupport support) {
    return new DeferGatewayFilterFactory(store, proxyHeaders, support);
  }

  @Bean
  AdminResource sluiceJobsAdmin(
      Optional<JobStore> store, Optional<QueueRegistry> queueRegistry, Secret secret) {
    return store
        .<AdminResource>map(jobs -> new JobsAdmin(jobs, queueRegistry.orElseThrow(), secret))
        .orElse(JobsAdmin.NONE);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnProperty(name = "sluice.store", havingValue = "redis", matchIfMissing = true)
  @ConditionalOnBooleanProperty(
      name = {"spring.cloud.gateway.server.webflux.enabled"},
      matchIfMissing = true)
  static class Delivery {
    @Bean
    JobStore sluiceJobStore(RedisConnector redis) {
      return new JobStore(redis.shared());
    }

    @Bean
    QueueRegistry sluiceQueueRegistry(RedisConnector redis) {
      return new QueueRegistry(redis.shared());
    }

    /** A deciding gateway calls no upstream, so it must leave the queues to those that do. */
    @Bean
    @ConditionalOnProperty(name = "sluice.mode", havingValue = "proxy", matchIfMissing = true)
    Dispatcher sluiceDispatcher(
        JobStore store,
        QueueRegistry queueRegistry,
        LiveRoutes routes,
        UpstreamClient client,
        UpstreamTimeouts timeouts,
        RedisConnector redis,
        FilterSupport support) {
      Dispatcher dispatcher =
          new Dispatcher(routes, queueRegistry, new JobSender(store, client, timeouts, support));
      redis.shared().onReconnect(dispatcher::wakeAll);
      return dispatcher;
    }

    @Bean
    @ConditionalOnProperty(name = "sluice.mode", havingValue = "proxy", matchIfMissing = true)
    JobResource sluiceJobResource(JobStore store, Dispatcher dispatcher, FilterSupport support) {
      return new JobResource(store, dispatcher::isUsed, support.refusals("-", "Defer"));
    }
  }
}
