package dev.sluice.gateway.routing;

import dev.sluice.internal.config.HttpValues.HostName;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.handler.predicate.GatewayPredicate;
import org.springframework.cloud.gateway.handler.predicate.HostRoutePredicateFactory;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.util.AntPathMatcher;
import org.springframework.web.server.ServerWebExchange;

/**
 * The Host predicate, blind to letter case and a trailing dot, and to the port unless the pattern
 * has one. With Gateway's own, {@code SHOP.example:8443} misses {@code shop.example} and lands on a
 * broader route without its filters.
 */
@Component
final class HostPredicate extends HostRoutePredicateFactory {
  /** An exchange with this attribute matches a pattern whatever their ports. */
  static final String ANY_PORT_ATTRIBUTE = HostPredicate.class.getName();

  @Override
  public String name() {
    return "Host";
  }

  @Override
  public Predicate<ServerWebExchange> apply(Config config) {
    AntPathMatcher matcher = new AntPathMatcher(".");
    matcher.setCaseSensitive(false);
    return new HostPatterns(
        config, config.getPatterns().stream().map(HostName::ofPattern).toList(), matcher);
  }

  static @Nullable HostName hostOf(ServerWebExchange exchange) {
    String header = exchange.getRequest().getHeaders().getFirst(HttpHeaders.HOST);
    return header == null ? null : HostName.ofHeader(header);
  }

  /** One Host predicate. The variables that it records are in lower case. */
  record HostPatterns(Config config, List<HostName> patterns, AntPathMatcher matcher)
      implements GatewayPredicate {

    @Override
    public boolean test(ServerWebExchange exchange) {
      HostName host = hostOf(exchange);
      if (host == null) {
        return false;
      }
      for (HostName pattern : patterns) {
        if (matcher.match(pattern.name(), host.name()) && matchesPort(pattern, host, exchange)) {
          record(pattern.name(), host.name(), exchange);
          return true;
        }
      }
      return false;
    }

    private boolean matchesPort(HostName pattern, HostName host, ServerWebExchange exchange) {
      if (!pattern.hasPort()) {
        return true;
      }
      if (host.hasPort() && matcher.match(pattern.port(), host.port())) {
        record(pattern.port(), host.port(), exchange);
        return true;
      }
      return exchange.getAttributes().containsKey(ANY_PORT_ATTRIBUTE);
    }

    private void record(String pattern, String text, ServerWebExchange exchange) {
      if (pattern.contains("{")) {
        ServerWebExchangeUtils.putUriTemplateVariables(
            exchange, matcher.extractUriTemplateVariables(pattern, text));
      }
    }

    boolean namesPort() {
      return patterns.stream().anyMatch(HostName::hasPort);
    }

    /** Whether no pattern's name has a wildcard or variable. */
    boolean isLiteral() {
      return patterns.stream().noneMatch(pattern -> matcher.isPattern(pattern.name()));
    }

    @Override
    public Object getConfig() {
      return config;
    }

    @Override
    public String toString() {
      return "Hosts: " + config.getPatterns();
    }
  }
}
