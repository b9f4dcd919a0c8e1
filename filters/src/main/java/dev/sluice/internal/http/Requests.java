package dev.sluice.internal.http;

import io.netty.channel.Channel;
import java.net.URI;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Questions that several filters ask of a request. */
public final class Requests {
  private Requests() {}

  /** The path and query as the client sent them, before any filter rewrote them. */
  public static String originalTarget(ServerWebExchange exchange) {
    Set<URI> earlier =
        exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_ORIGINAL_REQUEST_URL_ATTR);
    return targetOf(
        earlier == null || earlier.isEmpty()
            ? exchange.getRequest().getURI()
            : earlier.iterator().next());
  }

  /** The request as Reactor Netty has it, unchanged by filters. Null on any other server. */
  public static @Nullable HttpServerRequest onTheWire(ServerHttpRequest request) {
    try {
      Object wire = ServerHttpRequestDecorator.getNativeRequest(request);
      return wire instanceof HttpServerRequest netty ? netty : null;
    } catch (IllegalStateException mock) {
      return null;
    }
  }

  /** The same for a response. Null also for that of a request which no client has sent. */
  public static @Nullable HttpServerResponse onTheWire(ServerHttpResponse response) {
    try {
      Object wire = ServerHttpResponseDecorator.getNativeResponse(response);
      return wire instanceof HttpServerResponse netty ? netty : null;
    } catch (IllegalStateException noClient) {
      return null;
    }
  }

  /** The client's connection or HTTP/2 stream. Null also once the request is over. */
  public static @Nullable Channel channelOf(ServerHttpRequest request) {
    Channel channel = onTheWire(request) instanceof Connection open ? open.channel() : null;
    return channel != null && channel.isRegistered() ? channel : null;
  }

  public static String targetOf(URI uri) {
    return uri.getRawQuery() == null
        ? uri.getRawPath()
        : uri.getRawPath() + "?" + uri.getRawQuery();
  }

  /** The codec marks an HTTP/2 body of unknown length as chunked too. */
  public static boolean hasBody(HttpHeaders headers) {
    return headers.getContentLength() > 0 || headers.containsHeader(HttpHeaders.TRANSFER_ENCODING);
  }

  /**
   * A header's one value, or null. Two different ones are a {@link RefusalException}: the gateway
   * might act on one and the upstream on the other.
   */
  public static @Nullable String only(HttpHeaders headers, String name) {
    List<String> values = headers.getOrEmpty(name);
    if (values.size() > 1 && values.stream().distinct().count() > 1) {
      throw RefusalException.badRequest(
          "The request gives different values for " + name + ". Send one.");
    }
    return values.isEmpty() ? null : values.get(0);
  }
}
