package dev.sluice.gateway.routing;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.gateway.warmup.NotInWarmUp;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.http.Grpc;
import dev.sluice.internal.http.Requests;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerResilience4JFilterFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.reactive.DispatcherHandler;

/**
 * Gateway's CircuitBreaker, keeping a body for the fallback only up to {@code sluice.max-body}. A
 * larger one, or a gRPC call, streams through the same breaker with no fallback, which would find
 * the body already spent.
 */
@Component
@NotInWarmUp
final class BufferingCircuitBreaker extends SpringCloudCircuitBreakerResilience4JFilterFactory {
  private final FilterSupport support;

  BufferingCircuitBreaker(
      ReactiveCircuitBreakerFactory<?, ?> breakers,
      ObjectProvider<DispatcherHandler> dispatcher,
      FilterSupport support) {
    super(breakers, dispatcher);
    this.support = support;
  }

  @Override
  public GatewayFilter apply(Config config) {
    GatewayFilter breaker = super.apply(config);
    if (config.getFallbackUri() == null) {
      return breaker;
    }
    GatewayFilter streaming = super.apply(withoutFallback(config));
    String routeId = requireNonNullElse(config.getRouteId(), "");
    GatewayFilter buffering =
        support.bodies().before(breaker, streaming, support.refusals(routeId, name()));
    return (exchange, chain) -> {
      HttpHeaders headers = exchange.getRequest().getHeaders();
      if (!Requests.hasBody(headers)) {
        return breaker.filter(exchange, chain);
      }
      return (Grpc.isCall(headers) ? streaming : buffering).filter(exchange, chain);
    };
  }

  private static Config withoutFallback(Config config) {
    return new Config()
        .setName(requireNonNullElse(config.getId(), ""))
        .setStatusCodes(config.getStatusCodes());
  }

  @Override
  protected void enableBodyCaching(@Nullable String routeId) {}
}
