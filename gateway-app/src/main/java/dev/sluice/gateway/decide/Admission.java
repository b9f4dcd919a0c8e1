package dev.sluice.gateway.decide;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.internal.upstream.BeforeSend;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Ends each route's chain in place of the upstream: an empty 200 that names the verified user. */
final class Admission implements GlobalFilter, Ordered {
  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    return BeforeSend.then(exchange, () -> admit(exchange));
  }

  private static Mono<Void> admit(ServerWebExchange exchange) {
    // Only Authenticate can have set it. It is sent even when empty, to replace the client's own.
    String user = exchange.getRequest().getHeaders().getFirst(Protocol.USER);
    ServerHttpResponse response = exchange.getResponse();
    response.setStatusCode(HttpStatus.OK);
    response.getHeaders().set(Protocol.USER, requireNonNullElse(user, ""));
    return response.setComplete();
  }

  /** Nothing else sets the header: filters that change a response's headers stop the start. */
  static boolean wasGiven(ServerHttpResponse response) {
    return response.getHeaders().containsHeader(Protocol.USER);
  }

  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE;
  }
}
