package dev.sluice.internal.transport;

import dev.sluice.internal.http.RequestBody;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A request as it is to be sent.
 *
 * @param target the path and query, encoded
 * @param headers without {@code Host}, each endpoint gets its own name
 * @param atMostOnce whether it must not be sent again, even if its method is idempotent
 */
public record UpstreamRequest(
    HttpMethod method,
    String target,
    HttpHeaders headers,
    RequestBody body,
    Kind kind,
    Timeouts timeouts,
    boolean atMostOnce,
    ResponseTap.Source taps) {
  private static final Set<String> IDEMPOTENT =
      Set.of("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE");

  /** What the request asks of its connection. */
  public enum Kind {
    PLAIN,
    GRPC,
    WEBSOCKET
  }

  /**
   * How long an upstream may be silent.
   *
   * @param connectMillis null for the client's own setting
   * @param responseMicros before the response's head, and within an ordinary body
   * @param streamMicros within an event stream, a gRPC call or a WebSocket
   */
  public record Timeouts(@Nullable Integer connectMillis, long responseMicros, long streamMicros) {}

  /** A request whose responses nobody taps. */
  public UpstreamRequest(
      HttpMethod method,
      String target,
      HttpHeaders headers,
      RequestBody body,
      Kind kind,
      Timeouts timeouts,
      boolean atMostOnce) {
    this(method, target, headers, body, kind, timeouts, atMostOnce, ResponseTap.Source.NONE);
  }

  public UpstreamRequest with(RequestBody other) {
    return new UpstreamRequest(method, target, headers, other, kind, timeouts, atMostOnce, taps);
  }

  public UpstreamRequest with(Timeouts other) {
    return new UpstreamRequest(method, target, headers, body, kind, other, atMostOnce, taps);
  }

  public UpstreamRequest withTarget(String other) {
    return new UpstreamRequest(method, other, headers, body, kind, timeouts, atMostOnce, taps);
  }

  public UpstreamRequest tappedBy(ResponseTap.Source other) {
    return new UpstreamRequest(method, target, headers, body, kind, timeouts, atMostOnce, other);
  }

  boolean maySendTwice() {
    return !atMostOnce && IDEMPOTENT.contains(method.name()) && body instanceof RequestBody.Whole;
  }
}
