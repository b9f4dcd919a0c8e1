package dev.sluice.gateway.decide;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.internal.http.Grpc;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.core.publisher.Mono;

/**
 * The response to a question. It admits a request that has reached {@link Admission} and still has
 * a 2xx status. Anything else is a refusal, and is adapted as it is committed:
 *
 * <ul>
 *   <li>A proxy takes any 2xx for an admission. So a refused gRPC call gets its HTTP status, and a
 *       refusal that is configured as a 2xx becomes 403.
 *   <li>nginx turns any status but 401 and 403 into 500, and drops the body. It gets one of those
 *       two, with the real status and the body in headers.
 * </ul>
 *
 * The access log, metrics and spans see the real status.
 */
final class Answer extends ServerHttpResponseDecorator {
  /** All headers must fit nginx's proxy_buffer_size, which is 4 KB by default. */
  private static final int MAX_BODY_HEADER_BYTES = 2048;

  private static final Pattern CONTROL_CHARACTER = Pattern.compile("\\p{Cntrl}");

  private final ServerHttpRequest request;
  private boolean isRefusal;
  private @Nullable HttpStatusCode realStatus;

  Answer(ServerHttpRequest request, ServerHttpResponse response) {
    super(response);
    this.request = request;
  }

  @Override
  public @Nullable HttpStatusCode getStatusCode() {
    return realStatus != null ? realStatus : super.getStatusCode();
  }

  @Override
  public Mono<Void> setComplete() {
    if (!isCommitted()) {
      String user = Admission.userOf(request);
      if (user != null && !isRefusal && statusMeant().is2xxSuccessful()) {
        admit(user);
      } else {
        markAsRefusal();
      }
    }
    return super.setComplete();
  }

  /** The user is sent even when empty, to replace the client's own. */
  private void admit(String user) {
    setStatusCode(HttpStatus.OK);
    HttpHeaders headers = getHeaders();
    headers.set(Protocol.USER, user);
    headers.setContentLength(0);
    headers.set(HttpHeaders.CACHE_CONTROL, "no-store"); // Every question has the same URL.
  }

  @Override
  public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
    markAsRefusal();
    return super.writeWith(
        isForNginx() ? DataBufferUtils.join(body).doOnNext(this::copyToHeader) : body);
  }

  private boolean isForNginx() {
    return request.getHeaders().containsHeader(Protocol.ORIGINAL_URI);
  }

  private void copyToHeader(DataBuffer body) {
    if (body.readableByteCount() <= MAX_BODY_HEADER_BYTES) {
      String line = CONTROL_CHARACTER.matcher(body.toString(ISO_8859_1)).replaceAll(" ");
      getHeaders().set(Protocol.BODY, line.trim());
    }
  }

  /** The action is added this late so that it runs after those that read the status. */
  private void markAsRefusal() {
    if (!isRefusal) {
      isRefusal = true;
      beforeCommit(this::adaptRefusal);
    }
  }

  private HttpStatusCode statusMeant() {
    return request.getAttributes().get(Grpc.HTTP_STATUS_ATTRIBUTE)
            instanceof HttpStatusCode behindGrpc
        ? behindGrpc
        : requireNonNullElse(super.getStatusCode(), HttpStatus.OK);
  }

  private Mono<Void> adaptRefusal() {
    HttpStatusCode status = statusMeant();
    realStatus = status;
    HttpHeaders headers = getHeaders();
    headers.set(HttpHeaders.CACHE_CONTROL, "no-store");
    if (isForNginx() || status.is2xxSuccessful()) {
      headers.set(Protocol.STATUS, Integer.toString(status.value()));
      setStatusCode(status.isSameCodeAs(HttpStatus.UNAUTHORIZED) ? status : HttpStatus.FORBIDDEN);
    } else {
      setStatusCode(status);
    }
    if (request.getMethod().equals(HttpMethod.HEAD)) {
      // WebFlux drops the body, and a proxy that asked with GET would wait for it.
      headers.setContentLength(0);
    }
    return Mono.empty();
  }
}
