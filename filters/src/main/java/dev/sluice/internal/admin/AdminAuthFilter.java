package dev.sluice.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Guards {@link AdminEndpoint} on the management port: checks the token, and renders refusals. */
final class AdminAuthFilter implements WebFilter {
  private static final String BEARER = "Bearer ";
  private static final Set<HttpMethod> METHODS =
      Set.of(
          HttpMethod.GET, HttpMethod.HEAD, HttpMethod.OPTIONS, HttpMethod.POST, HttpMethod.DELETE);

  /** An authenticated request with its body read, and its path below the endpoint's. */
  record Call(ServerWebExchange exchange, PathContainer path) {}

  private final PathPattern guarded;
  private final int guardedElements;
  private final byte @Nullable [] tokenHash;
  private final Refusals refusals;
  private final GatewayFilter withBody;

  /** Without a token it lets nobody in. */
  AdminAuthFilter(String path, @Nullable String token, Bodies bodies, Time time) {
    this.guarded = PathPatternParser.defaultInstance.parse(path + "/**");
    this.guardedElements = PathContainer.parsePath(path).elements().size();
    this.tokenHash = token == null ? null : hash(token);
    this.refusals = new Refusals("-", "admin", time);
    this.withBody = bodies.before(this::admit, refusals);
  }

  /** The request, if this filter has authenticated it. */
  static Optional<Call> authenticated(ContextView context) {
    return context.getOrEmpty(AdminAuthFilter.class);
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    if (!guarded.matches(exchange.getRequest().getPath().pathWithinApplication())) {
      return chain.filter(exchange);
    }
    exchange.getResponse().getHeaders().setCacheControl("no-store");
    return refusals.answering(
        exchange,
        Mono.defer(
            () -> {
              check(exchange.getRequest().getHeaders().getFirst(HttpHeaders.AUTHORIZATION));
              checkMethod(exchange);
              return withBody.filter(exchange, chain::filter);
            }));
  }

  private void check(@Nullable String authorization) {
    if (tokenHash == null) {
      throw AdminRequest.notFound(
          "There is no admin API beyond loopback until sluice.admin.token is set.");
    }
    if (authorization == null
        || !StringUtils.startsWithIgnoreCase(authorization, BEARER)
        || !MessageDigest.isEqual(tokenHash, hash(authorization.substring(BEARER.length())))) {
      throw new RefusalException(
          Problem.of(HttpStatus.UNAUTHORIZED, "Send sluice.admin.token as a bearer token."));
    }
  }

  /** Actuator's own 405 is no problem document, and does not say what to send. */
  private static void checkMethod(ServerWebExchange exchange) {
    if (!METHODS.contains(exchange.getRequest().getMethod())) {
      exchange.getResponse().getHeaders().setAllow(METHODS);
      throw new RefusalException(
          Problem.of(
              HttpStatus.METHOD_NOT_ALLOWED,
              "Use GET to read, POST to create or change, or DELETE."));
    }
  }

  /**
   * Hides the body and media types from Actuator: it would refuse what {@code curl -d} sends and a
   * request for CSV, and drop misspelt members.
   */
  private Mono<Void> admit(ServerWebExchange exchange, GatewayFilterChain chain) {
    ServerHttpRequest untyped =
        exchange
            .getRequest()
            .mutate()
            .headers(
                headers -> {
                  headers.remove(HttpHeaders.CONTENT_TYPE);
                  headers.remove(HttpHeaders.ACCEPT);
                })
            .build();
    ServerHttpRequest withoutBody =
        new ServerHttpRequestDecorator(untyped) {
          @Override
          public Flux<DataBuffer> getBody() {
            return Flux.empty();
          }
        };
    PathContainer path =
        exchange.getRequest().getPath().pathWithinApplication().subPath(guardedElements);
    return chain
        .filter(exchange.mutate().request(withoutBody).build())
        .contextWrite(context -> context.put(AdminAuthFilter.class, new Call(exchange, path)));
  }

  private static byte[] hash(String token) {
    return Digest.sha256().digest(token.strip().getBytes(UTF_8));
  }
}
