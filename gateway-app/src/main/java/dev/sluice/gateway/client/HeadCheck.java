package dev.sluice.gateway.client;

import dev.sluice.internal.http.Problem;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.util.NetUtil;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;

/**
 * Finds what is wrong with a request's head before Reactor Netty or WebFlux does: they answer
 * without a body. A head that passes has its target normalized.
 */
final class HeadCheck {
  private static final int MAX_CAUSE_CHARS = 200;
  private static final int MAX_PORT_DIGITS = 5;

  private static final Problem BAD_TARGET =
      Problem.of(
          HttpStatus.BAD_REQUEST,
          "The request's target must start with a slash, and have no space, control character or"
              + " '#'.");
  private static final Problem BAD_HOST =
      Problem.of(
          HttpStatus.BAD_REQUEST, "The Host header must be one host, with or without a port.");
  private static final Problem BAD_VERSION =
      Problem.of(
          HttpStatus.HTTP_VERSION_NOT_SUPPORTED,
          "A request line must end in HTTP/1.1 or HTTP/1.0.");
  private static final Problem BAD_FRAMING =
      Problem.of(
          HttpStatus.BAD_REQUEST,
          "Frame the body with either Content-Length or 'Transfer-Encoding: chunked', and no other"
              + " coding.");

  private final long maxLineBytes;
  private final long maxHeaderBytes;
  private final Problem lineTooLong;
  private final Problem headersTooLarge;

  HeadCheck(long maxLineBytes, long maxHeaderBytes) {
    this.maxLineBytes = maxLineBytes;
    this.maxHeaderBytes = maxHeaderBytes;
    this.lineTooLong =
        Problem.of(
            HttpStatus.URI_TOO_LONG,
            "The request line is over %d bytes (server.netty.max-initial-line-length)."
                .formatted(maxLineBytes));
    this.headersTooLarge =
        Problem.of(
            HttpStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
            "The request's headers are over %d bytes (server.max-http-request-header-size)."
                .formatted(maxHeaderBytes));
  }

  /** The size of the largest head that passes. */
  long maxBytes() {
    return maxLineBytes + maxHeaderBytes;
  }

  @Nullable Problem checkHttp1(HttpRequest head) {
    Throwable failure = head.decoderResult().cause();
    if (failure instanceof TooLongHttpLineException) {
      return lineTooLong;
    }
    if (failure instanceof TooLongHttpHeaderException) {
      return headersTooLarge;
    }
    if (hasAmbiguousFraming(head.headers())) {
      return BAD_FRAMING;
    }
    if (failure != null) {
      return malformed("head", failure);
    }
    return head.protocolVersion().majorVersion() == 1 ? checkAddress(head) : BAD_VERSION;
  }

  @Nullable Problem checkHttp2(HttpRequest head) {
    if (head.uri().length() > maxLineBytes) {
      return lineTooLong;
    }
    long headerBytes = 0;
    for (Map.Entry<String, String> field : head.headers()) {
      headerBytes += field.getKey().length() + ": ".length() + field.getValue().length();
    }
    return headerBytes > maxHeaderBytes ? headersTooLarge : checkAddress(head);
  }

  static Problem malformed(String part, Throwable failure) {
    String cause =
        Objects.requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
    return Problem.of(
        HttpStatus.BAD_REQUEST,
        "The request's %s is not valid HTTP: %s"
            .formatted(part, StringUtils.truncate(cause, MAX_CAUSE_CHARS)));
  }

  /** A proxy ahead of the gateway might find the end of such a body elsewhere. */
  private static boolean hasAmbiguousFraming(HttpHeaders headers) {
    if (!headers.contains(HttpHeaderNames.TRANSFER_ENCODING)) {
      return false;
    }
    List<String> codings = headers.getAll(HttpHeaderNames.TRANSFER_ENCODING);
    return codings.size() > 1
        || !codings.get(0).equalsIgnoreCase("chunked")
        || headers.contains(HttpHeaderNames.CONTENT_LENGTH);
  }

  private static @Nullable Problem checkAddress(HttpRequest head) {
    List<String> hosts = head.headers().getAll(HttpHeaderNames.HOST);
    for (String host : hosts) {
      if (!isHostAndPort(host) || !host.equals(hosts.get(0))) {
        return BAD_HOST;
      }
    }
    String target = RequestTarget.normalize(head.uri());
    if (target == null) {
      return BAD_TARGET;
    }
    head.setUri(target);
    return null;
  }

  static boolean isHostAndPort(String host) {
    int nameEnd = host.startsWith("[") ? host.indexOf(']') + 1 : host.indexOf(':');
    if (host.startsWith("[")
        && (host.contains("%") || !NetUtil.isValidIpV6Address(host.substring(0, nameEnd)))) {
      return false;
    }
    return nameEnd < 0 || nameEnd == host.length() || isColonAndPort(host, nameEnd);
  }

  private static boolean isColonAndPort(String host, int colon) {
    for (int i = colon + 1; i < host.length(); i++) {
      if (host.charAt(i) < '0' || host.charAt(i) > '9') {
        return false;
      }
    }
    int digits = host.length() - colon - 1;
    return host.charAt(colon) == ':' && digits >= 1 && digits <= MAX_PORT_DIGITS;
  }
}
