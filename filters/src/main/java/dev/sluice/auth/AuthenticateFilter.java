package dev.sluice.auth;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.http.RequestNotes;
import dev.sluice.internal.http.Requests;
import dev.sluice.internal.key.Identity;
import dev.sluice.internal.usage.UsageRecorder;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.AbstractServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** One route's {@code Authenticate}. A credential that is known is verified without an operator. */
record AuthenticateFilter(
    CredentialVerifier verifier,
    boolean optional,
    String routeId,
    UsageRecorder usage,
    Refusals refusals,
    OutcomeCounters<AuthenticateFilter.Outcome> outcomes)
    implements GatewayFilter {
  private static final String USER = "X-Sluice-User";
  private static final Problem DISABLED =
      Problem.of(HttpStatus.FORBIDDEN, "This account is disabled.");
  private static final Pattern NOT_IN_A_DESCRIPTION = Pattern.compile("[^ -~]|[\"\\\\]");

  enum Outcome {
    VERIFIED,
    ANONYMOUS,
    REFUSED
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    Mono<Identity> verified = verifier.verify(exchange, optional);
    if (!Monos.isScalar(verified)) {
      return verified
          .materialize()
          .flatMap(
              result -> {
                Throwable failure = result.getThrowable();
                return failure == null
                    ? proceed(result.get(), exchange, chain)
                    : refuseCredentials(failure, exchange);
              });
    }
    Identity user;
    try {
      user = verified.block();
    } catch (RuntimeException failure) {
      return refuseCredentials(failure, exchange);
    }
    return proceed(user, exchange, chain);
  }

  private Mono<Void> proceed(
      @Nullable Identity user, ServerWebExchange exchange, GatewayFilterChain chain) {
    if (user != null) {
      outcomes.count(Outcome.VERIFIED);
      return refusals.answering(
          exchange, usage.track(withUser(user, exchange), chain, user.name(), routeId));
    }
    if (optional) {
      outcomes.count(Outcome.ANONYMOUS);
      return refusals.answering(exchange, chain.filter(exchange));
    }
    return refuse(missingCredentials(), exchange);
  }

  private static ServerWebExchange withUser(Identity user, ServerWebExchange exchange) {
    RequestNotes.noteUser(exchange, user.name());
    user.attachTo(exchange);
    return exchange
        .mutate()
        .principal(Mono.just(user))
        .request(withUserHeader(exchange.getRequest(), user.headerValue()))
        .build();
  }

  /**
   * {@code mutate()} copies every header, so this writes in place where it can. It cannot on
   * another server than Netty, or through a decorator, which may return a copy.
   */
  private static ServerHttpRequest withUserHeader(ServerHttpRequest request, String value) {
    if (request instanceof AbstractServerHttpRequest && Requests.onTheWire(request) != null) {
      new HttpHeaders(request.getHeaders()).set(USER, value);
      return request;
    }
    return request.mutate().header(USER, value).build();
  }

  /** RFC 6750 names an error only for credentials that were sent. */
  private Mono<Void> refuseCredentials(Throwable failure, ServerWebExchange exchange) {
    if (failure instanceof RefusalException refusal
        && refusal.problem().status().isSameCodeAs(HttpStatus.UNAUTHORIZED)) {
      exchange
          .getResponse()
          .getHeaders()
          .set(HttpHeaders.WWW_AUTHENTICATE, challenge(refusal.problem()));
    }
    return refuse(failure, exchange);
  }

  private static String challenge(Problem problem) {
    String description = NOT_IN_A_DESCRIPTION.matcher(problem.detail()).replaceAll("?");
    return "Bearer error=\"invalid_token\", error_description=\"" + description + "\"";
  }

  private Mono<Void> refuse(Throwable failure, ServerWebExchange exchange) {
    outcomes.count(Outcome.REFUSED);
    if (failure instanceof DisabledUserException disabled) {
      RequestNotes.noteUser(exchange, disabled.user().name());
      return refusals.send(exchange, DISABLED, DISABLED::detail, disabled.user());
    }
    return refusals.answering(exchange, Mono.error(failure));
  }

  private RefusalException missingCredentials() {
    return CredentialVerifier.unauthorized(
        verifier.acceptsNothing()
            ? "The gateway has no API keys, consumers or JWT issuer, so it can verify nobody."
            : "Send a bearer token or an X-Api-Key.");
  }
}
