package dev.sluice.gateway.decide;

import dev.sluice.internal.key.Identity;
import dev.sluice.internal.upstream.BeforeSend;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Ends each route's chain in place of the upstream. Like the upstream's, its 200 is not yet
 * committed, so that the route's filters may change it on the way back.
 */
final class Admission implements GlobalFilter, Ordered {
  /** An attribute, since a filter could write any header. */
  private static final String ADMITTED_USER = Admission.class.getName();

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    return BeforeSend.then(exchange, () -> admit(exchange));
  }

  private static Mono<Void> admit(ServerWebExchange exchange) {
    Identity user = Identity.of(exchange);
    exchange.getAttributes().put(ADMITTED_USER, user == null ? "" : user.headerValue());
    exchange.getResponse().setStatusCode(HttpStatus.OK);
    return Mono.empty();
  }

  /** Empty for an anonymous client, and null if the request has not passed every filter. */
  static @Nullable String userOf(ServerHttpRequest request) {
    return (String) request.getAttributes().get(ADMITTED_USER);
  }

  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE;
  }
}
