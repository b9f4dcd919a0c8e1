package dev.sluice.gateway.client;

import java.util.List;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.WebHandler;
import org.springframework.web.server.adapter.DefaultServerWebExchange;
import org.springframework.web.server.adapter.HttpWebHandlerAdapter;
import org.springframework.web.server.handler.ExceptionHandlingWebHandler;
import org.springframework.web.server.handler.FilteringWebHandler;
import reactor.core.publisher.Mono;

/**
 * Runs the web filters of WebFlux's adapter by plain calls. The adapter wraps each filter and each
 * exception handler in two operators, and gets only the requests that have failed.
 *
 * <p>So the rest of the chain runs when a filter calls it, not when its result is subscribed to.
 * That suits the service's web filters, which all call it as their last step.
 */
final class DirectHandler implements HttpHandler {

  private final HttpWebHandlerAdapter adapter;
  private final List<WebExceptionHandler> exceptionHandlers;
  private final WebFilterChain chain;

  DirectHandler(HttpWebHandlerAdapter adapter) {
    ExceptionHandlingWebHandler guarded = (ExceptionHandlingWebHandler) adapter.getDelegate();
    FilteringWebHandler filtered = (FilteringWebHandler) guarded.getDelegate();
    this.adapter = adapter;
    this.exceptionHandlers = guarded.getExceptionHandlers();
    this.chain = chainOf(filtered.getFilters(), filtered.getDelegate());
  }

  private static WebFilterChain chainOf(List<WebFilter> filters, WebHandler last) {
    if (filters.isEmpty()) {
      return last::handle;
    }
    WebFilter first = filters.get(0);
    WebFilterChain rest = chainOf(filters.subList(1, filters.size()), last);
    return exchange -> first.filter(exchange, rest);
  }

  @Override
  public Mono<Void> handle(ServerHttpRequest request, ServerHttpResponse response) {
    ServerWebExchange exchange =
        new DefaultServerWebExchange(
            request,
            response,
            adapter.getSessionManager(),
            adapter.getCodecConfigurer(),
            adapter.getLocaleContextResolver(),
            adapter.getApplicationContext());
    return chain
        .filter(exchange)
        .onErrorResume(failure -> answer(exchange, failure))
        .then(Mono.defer(response::setComplete));
  }

  private Mono<Void> answer(ServerWebExchange failed, Throwable failure) {
    WebHandler failing =
        new ExceptionHandlingWebHandler(exchange -> Mono.error(failure), exceptionHandlers);
    return new HttpWebHandlerAdapter(failing) {
      @Override
      protected ServerWebExchange createExchange(
          ServerHttpRequest request, ServerHttpResponse response) {
        return failed;
      }
    }.handle(failed.getRequest(), failed.getResponse());
  }
}
