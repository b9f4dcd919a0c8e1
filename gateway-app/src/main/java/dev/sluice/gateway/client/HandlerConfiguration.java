package dev.sluice.gateway.client;

import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.webflux.autoconfigure.WebHttpHandlerBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.web.server.adapter.HttpWebHandlerAdapter;

/**
 * Puts {@link DirectHandler} and {@link DirectResponse} on the main port, unless a setting asks for
 * what only WebFlux's adapter does: its observations, or its reading of forwarded headers.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnBooleanProperty(
    name = "management.observations.enable.http.server.requests",
    havingValue = false)
class HandlerConfiguration {

  /** The last decorator is the innermost. */
  @Bean
  @Order(Ordered.LOWEST_PRECEDENCE)
  WebHttpHandlerBuilderCustomizer directHandler() {
    return builder ->
        builder.httpHandlerDecorator(
            handler ->
                handler instanceof HttpWebHandlerAdapter adapter
                        && adapter.getForwardedHeaderTransformer() == null
                    ? new DirectHandler(adapter)
                    : handler);
  }

  @Bean
  @Order(Ordered.HIGHEST_PRECEDENCE)
  WebHttpHandlerBuilderCustomizer directResponses() {
    return builder -> builder.httpHandlerDecorator(HandlerConfiguration::withDirectResponses);
  }

  /** The response to HEAD comes in a decorator that drops its body. */
  private static HttpHandler withDirectResponses(HttpHandler handler) {
    return (request, response) ->
        handler.handle(
            request,
            response instanceof AbstractServerHttpResponse plain
                ? new DirectResponse(plain)
                : response);
  }
}
