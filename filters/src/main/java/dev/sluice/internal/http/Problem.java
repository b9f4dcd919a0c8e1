package dev.sluice.internal.http;

import dev.sluice.core.internal.lease.AbortReason;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/**
 * An RFC 9457 problem document.
 *
 * @param detail what the client can do about it
 * @param retryAfter seconds, or 0 where waiting does not help
 * @param members further members of the document
 */
public record Problem(
    HttpStatusCode status,
    String type,
    String title,
    String detail,
    long retryAfter,
    Map<String, Object> members) {

  /** A problem that its status describes well enough. */
  public static Problem of(HttpStatus status, String detail) {
    return new Problem(status, "about:blank", status.getReasonPhrase(), detail, 0, Map.of());
  }

  /** The answer to a request that was aborted under a lease. */
  public static Problem aborted(AbortReason reason) {
    return reason == AbortReason.LOST
        ? outcomeUnknown(
            "The gateway lost its lease and broke the request off. It may have taken effect.")
        : of(
            HttpStatus.GATEWAY_TIMEOUT,
            "The upstream took too long and the request was aborted. It may have taken"
                + " effect.");
  }

  /** A failure after which the request may have taken effect, which a 503 never has. */
  public static Problem outcomeUnknown(String detail) {
    HttpStatus status = HttpStatus.GATEWAY_TIMEOUT;
    return new Problem(
        status, "urn:sluice:outcome-unknown", status.getReasonPhrase(), detail, 0, Map.of());
  }

  public static Problem unavailable(String detail) {
    return of(HttpStatus.SERVICE_UNAVAILABLE, detail).retryAfter(1);
  }

  public Problem retryAfter(long seconds) {
    return new Problem(status, type, title, detail, seconds, members);
  }

  /** Answers with this problem. Headers that are already there, such as those for CORS, stay. */
  public Mono<Void> writeTo(ServerWebExchange exchange) {
    Problem shown = LlmRoutes.include(exchange) ? LlmRoutes.withError(this) : this;
    return writeTo(exchange, MediaType.APPLICATION_PROBLEM_JSON_VALUE, shown.document());
  }

  public byte[] document() {
    Map<String, Object> document = new LinkedHashMap<>();
    document.put("type", type);
    document.put("title", title);
    document.put("status", status.value());
    document.put("detail", detail);
    document.putAll(members);
    return JsonMapper.shared().writeValueAsBytes(document);
  }

  /** Answers with this problem's status and headers, but another body. */
  public Mono<Void> writeTo(ServerWebExchange exchange, String contentType, byte[] body) {
    ServerHttpResponse response = exchange.getResponse();
    HttpHeaders headers = response.getHeaders();
    if (Grpc.isCall(exchange.getRequest().getHeaders())) {
      exchange.getAttributes().put(Grpc.HTTP_STATUS_ATTRIBUTE, status);
      response.setStatusCode(HttpStatus.OK);
      headers.set(HttpHeaders.CONTENT_TYPE, "application/grpc");
      Grpc.setStatus(this, headers);
      return response.setComplete();
    }
    response.setStatusCode(status);
    headers.set(HttpHeaders.CONTENT_TYPE, contentType);
    headers.set(HttpHeaders.CACHE_CONTROL, "no-store");
    headers.setContentLength(body.length);
    if (status.isSameCodeAs(HttpStatus.UNAUTHORIZED)
        && !headers.containsHeader(HttpHeaders.WWW_AUTHENTICATE)) {
      headers.set(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
    }
    if (retryAfter > 0) {
      headers.set(HttpHeaders.RETRY_AFTER, Long.toString(retryAfter));
    }
    if (LlmRoutes.include(exchange)) {
      LlmRoutes.adviseOnRetry(this, headers);
    }
    return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
  }
}
