package dev.sluice.internal.condition;

import java.util.List;
import java.util.function.Predicate;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.web.server.ServerWebExchange;

/** The option {@code when}: a filter acts only on requests for which all the predicates hold. */
public final class Condition {
  public static final Condition ALWAYS = new Condition(List.of());

  private final List<Predicate<ServerWebExchange>> predicates;

  Condition(List<Predicate<ServerWebExchange>> predicates) {
    this.predicates = predicates;
  }

  public boolean isAlways() {
    return predicates.isEmpty();
  }

  /** The filter, which other requests bypass. */
  public GatewayFilter guard(GatewayFilter filter) {
    return isAlways()
        ? filter
        : (exchange, chain) ->
            holds(exchange) ? filter.filter(exchange, chain) : chain.filter(exchange);
  }

  private boolean holds(ServerWebExchange exchange) {
    for (Predicate<ServerWebExchange> predicate : predicates) {
      if (!predicate.test(exchange)) {
        return false;
      }
    }
    return true;
  }
}
