package dev.sluice.gateway.client;

import dev.sluice.gateway.decide.Protocol;
import dev.sluice.gateway.observe.RequestIds;
import dev.sluice.internal.http.Problem;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import reactor.netty.http.server.HttpServerRequest;

/**
 * The headers of a well-formed request that takes the place of a refused one. They carry the
 * problem to {@link RequestHygiene}, in a form that no client can send.
 */
final class RefusedHead extends DefaultHttpHeaders {
  /** Netty's own name for the target of a request line that it cannot read. */
  private static final String UNKNOWN_TARGET = "/bad-request";

  /** What the answer and the access log make use of. */
  private static final List<String> KEPT =
      List.of(RequestIds.HEADER, "X-Forwarded-For", "Content-Type", Protocol.ORIGINAL_URI);

  private final Problem problem;

  private RefusedHead(Problem problem) {
    this.problem = problem;
  }

  static HttpRequest replacing(HttpRequest original, Problem problem) {
    RefusedHead headers = new RefusedHead(problem);
    KEPT.forEach(name -> headers.add(name, original.headers().getAll(name)));
    String target =
        Objects.requireNonNullElse(RequestTarget.normalize(original.uri()), UNKNOWN_TARGET);
    return new DefaultHttpRequest(HttpVersion.HTTP_1_1, original.method(), target, headers);
  }

  static HttpRequest unreadable(Problem problem) {
    return new DefaultHttpRequest(
        HttpVersion.HTTP_1_1, HttpMethod.GET, UNKNOWN_TARGET, new RefusedHead(problem));
  }

  /** Null for a request that a client sent. */
  static @Nullable Problem problemOf(ServerHttpRequest request) {
    HttpServerRequest received = ServerHttpRequestDecorator.getNativeRequest(request);
    return received.requestHeaders() instanceof RefusedHead refused ? refused.problem : null;
  }
}
