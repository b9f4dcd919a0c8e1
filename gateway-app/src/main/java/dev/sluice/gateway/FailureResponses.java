package dev.sluice.gateway;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.ProblemSource;
import dev.sluice.internal.http.Refusals;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.cloud.gateway.support.ServiceUnavailableException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.ErrorResponse;
import org.springframework.web.client.HttpStatusCodeException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/**
 * Answers with a problem document when there is no route or the upstream fails. Boot would answer
 * 500 to a refused connection, and log a stack trace for each request.
 */
@Component
@Order(-2)
final class FailureResponses implements WebExceptionHandler {
  private final Cache<String, Refusals> byRoute = Caches.newBuilder().maximumSize(10_000).build();
  private final Time time;

  FailureResponses(Time time) {
    this.time = time;
  }

  @Override
  public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
    Problem problem = problemOf(failure);
    if (problem == null) {
      return Mono.error(failure);
    }
    Route route = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
    if (route == null) {
      return problem.writeTo(exchange);
    }
    Refusals refusals = byRoute.get(route.getId(), id -> new Refusals(id, "upstream", time));
    Supplier<Throwable> cause = () -> NestedExceptionUtils.getMostSpecificCause(failure);
    if (exchange.getResponse().isCommitted()) {
      refusals.log("an incomplete response", cause, "-"); // Its connection has been closed.
      return Mono.empty();
    }
    return refusals.send(exchange, problem, cause, "-");
  }

  private static @Nullable Problem problemOf(Throwable failure) {
    if (failure instanceof ProblemSource source) {
      return source.problem();
    }
    if (failure instanceof ServiceUnavailableException) {
      return Problem.unavailable("The upstream has been failing, and is being spared. Try again.");
    }
    if (failure instanceof HttpStatusCodeException tripped) { // a CircuitBreaker's statusCodes
      return Problem.of(
          HttpStatus.BAD_GATEWAY, "The upstream answered " + tripped.getStatusCode().value() + ".");
    }
    if (failure instanceof ErrorResponse error) {
      return switch (error.getStatusCode().value()) {
        case 404 -> Problem.of(HttpStatus.NOT_FOUND, "No route matches this request.");
        case 503 -> Problem.unavailable("The upstream is unavailable. Try again.");
        case 504 -> Problem.of(HttpStatus.GATEWAY_TIMEOUT, "The upstream did not answer in time.");
        default -> null;
      };
    }
    return null;
  }
}
