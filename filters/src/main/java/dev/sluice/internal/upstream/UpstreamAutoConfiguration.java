package dev.sluice.internal.upstream;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.config.DedicatedGateway;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.key.ClientAddresses;
import dev.sluice.internal.transport.ServiceInstances;
import dev.sluice.internal.transport.UpstreamClient;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cloud.gateway.config.GatewayAutoConfiguration;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.config.HttpClientCustomizer;
import org.springframework.cloud.gateway.config.HttpClientProperties;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;

/** Comes before Gateway's own, since of two filters with one order, the earlier bean acts first. */
@AutoConfiguration(before = GatewayAutoConfiguration.class)
@ConditionalOnSluiceEnabled
class UpstreamAutoConfiguration {
  @Bean
  UpstreamCalls sluiceUpstreamCalls(Bodies bodies, Time time) {
    return new UpstreamCalls(bodies, time);
  }

  @Bean
  ProxyHeaders sluiceProxyHeaders(
      ClientAddresses addresses, ObjectProvider<HttpHeadersFilter> filters) {
    return new ProxyHeaders(addresses, filters.orderedStream().toList());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnBooleanProperty(name = GatewayProperties.PREFIX + ".enabled", matchIfMissing = true)
  static class Routing {
    @Bean
    UpstreamClient sluiceUpstreamClient(
        HttpClient client,
        HttpClientProperties properties,
        Optional<DedicatedGateway> dedicated,
        ObjectProvider<HttpClientCustomizer> customizers,
        Optional<ServiceInstances> instances,
        Time time) {
      boolean mayBeCustomized = dedicated.isEmpty() || customizers.iterator().hasNext();
      return new UpstreamClient(
          client,
          properties,
          mayBeCustomized,
          instances.orElse(service -> Mono.just(List.of())),
          time);
    }

    @Bean
    UpstreamTimeouts sluiceUpstreamTimeouts(HttpClientProperties client, SluiceProperties sluice) {
      return new UpstreamTimeouts(client.getResponseTimeout(), sluice.streamTimeout());
    }

    @Bean
    RoutingFilter sluiceRoutingFilter(
        UpstreamClient client,
        ProxyHeaders headers,
        UpstreamTimeouts timeouts,
        Bodies bodies,
        Optional<DedicatedGateway> dedicated) {
      return new RoutingFilter(client, headers, timeouts, bodies, dedicated.isPresent());
    }

    @Bean
    ResponseWriter sluiceResponseWriter(ProxyHeaders headers) {
      return new ResponseWriter(headers);
    }

    /** The service switches Gateway's WebSocket filter off. In a library, ours must precede it. */
    @Bean
    @ConditionalOnMissingBean(DedicatedGateway.class)
    GlobalFilter sluiceWebSocketRoutingFilter(RoutingFilter routing) {
      return new WebSocketRoutingFilter(routing);
    }
  }

  private record WebSocketRoutingFilter(RoutingFilter routing) implements GlobalFilter, Ordered {
    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
      return RoutingFilter.isWebSocket(exchange)
          ? routing.filter(exchange, chain)
          : chain.filter(exchange);
    }

    @Override
    public int getOrder() {
      return Ordered.LOWEST_PRECEDENCE - 2;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(LoadBalancerClientFactory.class)
  static class LoadBalancing {
    @Bean
    ServiceInstances sluiceServiceInstances(
        ObjectProvider<LoadBalancerClientFactory> factory, LiveRoutes routes) {
      return new LoadBalancerInstances(factory, routes);
    }
  }
}
