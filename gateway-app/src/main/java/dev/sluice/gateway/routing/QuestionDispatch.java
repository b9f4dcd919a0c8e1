package dev.sluice.gateway.routing;

import dev.sluice.core.internal.async.Monos;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.webflux.autoconfigure.WebHttpHandlerBuilderCustomizer;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.reactive.CorsProcessor;
import org.springframework.web.cors.reactive.DefaultCorsProcessor;
import org.springframework.web.reactive.handler.AbstractHandlerMapping;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Mono;

/**
 * The last web filter of a deciding gateway. A request takes its route's filters or gets 404. None
 * reaches Spring's {@code DispatcherHandler}, which would answer 200 to a probe's path or a CORS
 * preflight, and so admit it. CORS rules can only refuse: a preflight that they allow takes the
 * filters too.
 */
@Component
@ConditionalOnProperty(name = "sluice.mode", havingValue = "decide")
final class QuestionDispatch implements WebHttpHandlerBuilderCustomizer {
  private static final Logger log = LoggerFactory.getLogger(QuestionDispatch.class);

  private final CorsProcessor cors = new DefaultCorsProcessor();
  private final RouteLookup routes;
  private final FilterChains chains;

  QuestionDispatch(RouteLookup routes, FilterChains chains, List<AbstractHandlerMapping> mappings) {
    this.routes = routes;
    this.chains = chains;
    if (!routes.comesFirstAmong(mappings)) {
      log.warn(
          "With sluice.mode: decide, the main port answers only questions. Paths such as /livez are"
              + " not served there: send probes to the management port.");
    }
  }

  @Override
  public void customize(WebHttpHandlerBuilder builder) {
    builder.filter((exchange, dispatcher) -> dispatch(exchange));
  }

  private Mono<Void> dispatch(ServerWebExchange exchange) {
    return Monos.flatMapInline(
        routes.lookupRoute(exchange),
        route -> {
          exchange.getAttributes().put(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR, route);
          CorsConfiguration rules = routes.corsRulesOf(exchange);
          return rules == null || cors.process(rules, exchange)
              ? chains.handle(exchange)
              : Mono.empty();
        },
        () -> Mono.error(new ResponseStatusException(HttpStatus.NOT_FOUND)));
  }
}
