package dev.sluice.internal.upstream;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.PRESERVE_HOST_HEADER_ATTRIBUTE;

import dev.sluice.internal.http.Requests;
import dev.sluice.internal.key.ClientAddresses;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.headers.GRPCRequestHeadersFilter;
import org.springframework.cloud.gateway.filter.headers.GRPCResponseHeadersFilter;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.cloud.gateway.filter.headers.RemoveForwardedHeadersFilter;
import org.springframework.cloud.gateway.filter.headers.RemoveHopByHopHeadersFilter;
import org.springframework.cloud.gateway.filter.headers.RemoveXForwardedHeadersFilter;
import org.springframework.cloud.gateway.filter.headers.TrailerHeadersFilter;
import org.springframework.cloud.gateway.filter.headers.TransferEncodingNormalizationHeadersFilter;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.support.Netty4HeadersAdapter;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.netty.http.server.HttpServerRequest;

/**
 * Turns a client's headers into the upstream's, and back, in one pass each way. It does the work of
 * several of Gateway's header filters, and then applies the other {@link HttpHeadersFilter} beans.
 */
public final class ProxyHeaders {
  private static final AsciiString FORWARDED_FOR = AsciiString.cached("X-Forwarded-For");
  private static final AsciiString FORWARDED_PROTO = AsciiString.cached("X-Forwarded-Proto");
  private static final AsciiString FORWARDED_HOST = AsciiString.cached("X-Forwarded-Host");
  private static final AsciiString REAL_IP = AsciiString.cached("X-Real-IP");
  private static final List<String> ORIGIN_HEADERS =
      List.of("X-Forwarded-Proto", "X-Forwarded-Host", "X-Forwarded-Port", "X-Forwarded-Prefix");

  private static final Set<Class<?>> REPLACED_FILTERS =
      Set.of(
          RemoveHopByHopHeadersFilter.class,
          RemoveForwardedHeadersFilter.class,
          RemoveXForwardedHeadersFilter.class,
          TransferEncodingNormalizationHeadersFilter.class,
          GRPCRequestHeadersFilter.class,
          GRPCResponseHeadersFilter.class);

  /** These frame one connection's messages, whatever is configured. Netty adds the last two. */
  private static final List<String> FRAMING =
      List.of("transfer-encoding", "upgrade", "x-http2-stream-id", "x-http2-scheme");

  private final ClientAddresses addresses;
  private final List<HttpHeadersFilter> otherFilters;

  /** A set of names, in which letter case does not matter. */
  private final HttpHeaders hopByHop = new DefaultHttpHeaders();

  ProxyHeaders(ClientAddresses addresses, List<HttpHeadersFilter> filters) {
    this.addresses = addresses;
    this.otherFilters =
        filters.stream().filter(filter -> !REPLACED_FILTERS.contains(filter.getClass())).toList();
    FRAMING.forEach(name -> hopByHop.set(name, ""));
    for (HttpHeadersFilter filter : filters) {
      if (filter instanceof RemoveHopByHopHeadersFilter configured) {
        configured.getHeaders().forEach(name -> hopByHop.set(name, ""));
      }
    }
  }

  /** The headers to send. There is a {@code Host} only if the route preserves it. */
  public HttpHeaders forUpstream(ServerWebExchange exchange) {
    ServerHttpRequest request = exchange.getRequest();
    HttpServerRequest wire = Requests.onTheWire(request);
    boolean viaProxy = addresses.cameThroughProxy(request);
    List<String> connectionOptions = request.getHeaders().getConnection();
    HttpHeaders headers = new DefaultHttpHeaders();
    request
        .getHeaders()
        .forEach(
            (name, values) -> {
              if (hopByHop.contains(name)) {
                return;
              }
              // What a route's filter has set is kept, whatever the client says about the name.
              boolean withoutClients =
                  isUnverifiable(name, viaProxy) || containsIgnoreCase(connectionOptions, name);
              for (String value : values) {
                if (!withoutClients || (wire != null && !clientWrote(wire, name, value))) {
                  headers.add(name, value);
                }
              }
            });
    HttpHeaders filtered = applyOtherFilters(headers, exchange, HttpHeadersFilter.Type.REQUEST);
    addForwarded(filtered, request, wire);
    filtered.remove(HttpHeaderNames.EXPECT); // The gateway itself says 100 Continue.
    if (!exchange.getAttributeOrDefault(PRESERVE_HOST_HEADER_ATTRIBUTE, false)) {
      filtered.remove(HttpHeaderNames.HOST);
    }
    return filtered;
  }

  private static boolean clientWrote(HttpServerRequest wire, String name, String value) {
    return wire.requestHeaders().contains(name, value, false);
  }

  /**
   * Whether the header tells of the client, and nobody vouches for it. Most proxies pass a client's
   * {@code Forwarded} on unread; and CGI and its heirs read an underscore as a dash.
   */
  private static boolean isUnverifiable(String name, boolean viaProxy) {
    String dashed = name.replace('_', '-');
    if (StringUtils.startsWithIgnoreCase(dashed, "X-Forwarded-")) {
      return !viaProxy || !dashed.equals(name);
    }
    return dashed.equalsIgnoreCase("Forwarded") || REAL_IP.contentEqualsIgnoreCase(dashed);
  }

  private static boolean containsIgnoreCase(List<String> names, String name) {
    for (String listed : names) {
      if (listed.equalsIgnoreCase(name)) {
        return true;
      }
    }
    return false;
  }

  private void addForwarded(
      HttpHeaders headers, ServerHttpRequest request, @Nullable HttpServerRequest wire) {
    List<InetAddress> hops = addresses.hops(request);
    String client = NetUtil.toAddressString(hops.get(0));
    headers.set(REAL_IP, client);
    headers.set(
        FORWARDED_FOR,
        hops.size() == 1
            ? client
            : hops.stream().map(NetUtil::toAddressString).collect(Collectors.joining(", ")));
    if (!headers.contains(FORWARDED_PROTO)) {
      headers.set(
          FORWARDED_PROTO, wire == null ? request.getURI().getScheme() : wire.connectionScheme());
    }
    String host = (wire == null ? headers : wire.requestHeaders()).get(HttpHeaderNames.HOST);
    if (host != null && !headers.contains(FORWARDED_HOST)) {
      headers.set(FORWARDED_HOST, host);
    }
  }

  /** What a trusted proxy says of the URL that the client used; empty if there is none. */
  public List<String> forwardedOrigin(ServerHttpRequest request) {
    if (!addresses.cameThroughProxy(request)) {
      return List.of();
    }
    return ORIGIN_HEADERS.stream()
        .flatMap(name -> request.getHeaders().getOrEmpty(name).stream().map(v -> name + ":" + v))
        .toList();
  }

  /** The headers to answer with. The upstream's own are changed on the way. */
  HttpHeaders forClient(HttpHeaders upstream, ServerWebExchange exchange) {
    for (String options : upstream.getAll(HttpHeaderNames.CONNECTION)) {
      for (String name : StringUtils.tokenizeToStringArray(options, ",")) {
        upstream.remove(name);
      }
    }
    hopByHop.iteratorCharSequence().forEachRemaining(name -> upstream.remove(name.getKey()));
    return applyOtherFilters(upstream, exchange, HttpHeadersFilter.Type.RESPONSE);
  }

  org.springframework.http.HttpHeaders trailersForClient(
      HttpHeaders upstream, ServerWebExchange exchange) {
    var trailers = view(upstream);
    for (HttpHeadersFilter filter : otherFilters) {
      if (filter instanceof TrailerHeadersFilter forTrailers) {
        trailers = forTrailers.trailers(trailers, exchange);
      }
    }
    return trailers;
  }

  private HttpHeaders applyOtherFilters(
      HttpHeaders headers, ServerWebExchange exchange, HttpHeadersFilter.Type type) {
    if (otherFilters.isEmpty()) {
      return headers;
    }
    HttpHeaders filtered = new DefaultHttpHeaders();
    HttpHeadersFilter.filter(otherFilters, view(headers), exchange, type).forEach(filtered::add);
    return filtered;
  }

  /** The same headers, as Spring's type. */
  public static org.springframework.http.HttpHeaders view(HttpHeaders headers) {
    return new org.springframework.http.HttpHeaders(new Netty4HeadersAdapter(headers));
  }
}
