package dev.sluice.gateway.client;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.gateway.decide.Protocol;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.Networks;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.util.AsciiString;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.netty.http.server.ConnectionInfo;

/**
 * Rewrites the head of a trusted proxy's question into that of the request in question, before
 * anything else reads it. A question has one of three forms:
 *
 * <ul>
 *   <li>X-Forwarded-Method and -Uri, from Caddy and Traefik
 *   <li>X-Original-Method and -URI, from nginx
 *   <li>the request itself, from Envoy, with or without {@link Protocol#PATH} before its path
 * </ul>
 *
 * A proxy sets one kind of header and may pass on the other from its client. Which is which cannot
 * be known, so they must agree.
 */
final class QuestionReader {
  private static final Logger log = LoggerFactory.getLogger(QuestionReader.class);

  private static final AsciiString FORWARDED_METHOD = AsciiString.cached("X-Forwarded-Method");
  private static final AsciiString FORWARDED_URI = AsciiString.cached("X-Forwarded-Uri");
  private static final AsciiString FORWARDED_HOST = AsciiString.cached("X-Forwarded-Host");
  private static final AsciiString FORWARDED_PROTO = AsciiString.cached("X-Forwarded-Proto");
  private static final AsciiString FORWARDED_FOR = AsciiString.cached("X-Forwarded-For");
  private static final AsciiString ORIGINAL_METHOD = AsciiString.cached("X-Original-Method");
  private static final AsciiString ORIGINAL_URI = AsciiString.cached(Protocol.ORIGINAL_URI);

  private static final String PATH_PREFIX = Protocol.PATH + "/";

  private final Networks trustedProxies;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();

  QuestionReader(List<String> trustedProxies) {
    this.trustedProxies =
        ConfigurationException.within(
            "sluice.trusted-proxies", () -> Networks.parse(trustedProxies));
  }

  /** Returns what is wrong with the question, or null once the head is rewritten. */
  @Nullable Problem rewrite(HttpRequest head, SocketAddress peer) {
    HttpHeaders headers = head.headers();
    headers.remove(HttpHeaderNames.EXPECT);
    if (!(peer instanceof InetSocketAddress socket
        && trustedProxies.contains(socket.getAddress()))) {
      headers.remove(FORWARDED_PROTO);
      if (headers.contains(FORWARDED_URI) || headers.contains(ORIGINAL_URI)) {
        warnOnce(
            "Ignoring X-Forwarded-Uri and X-Original-URI from {}. If that is your proxy, list it in"
                + " sluice.trusted-proxies, or its questions take the wrong route.",
            peer);
      }
      return null;
    }
    if (!headers.contains(FORWARDED_FOR)) {
      warnOnce("{} asks without X-Forwarded-For, so all its clients have one address.", peer);
    }
    try {
      rewriteTrusted(head, peer);
      return null;
    } catch (RefusalException malformed) {
      return malformed.problem();
    }
  }

  private void rewriteTrusted(HttpRequest head, SocketAddress peer) {
    HttpHeaders headers = head.headers();
    Field uri = either(headers, FORWARDED_URI, ORIGINAL_URI);
    Field method = either(headers, FORWARDED_METHOD, ORIGINAL_METHOD);
    Field proto = only(headers, FORWARDED_PROTO);
    if (proto != null && schemeOf(proto.value) == null) {
      throw proto.mustBe("http or https");
    }
    if (method != null && !hasMethodWithItsUri(headers)) {
      throw method.mustBe(
          "sent with " + (method.name.equals(FORWARDED_METHOD) ? FORWARDED_URI : ORIGINAL_URI));
    }
    if (uri == null) {
      if (head.uri().startsWith(PATH_PREFIX)) {
        head.setUri(head.uri().substring(Protocol.PATH.length()));
      }
      return;
    }
    head.setUri(targetOf(uri));
    if (method != null) {
      head.setMethod(methodOf(method));
    } else {
      warnOnce(
          "{} asks without X-Forwarded-Method or X-Original-Method, so routes see the method of its"
              + " question, and not the client's.",
          peer);
    }
    Field host = only(headers, FORWARDED_HOST);
    if (host != null) {
      headers.set(HttpHeaderNames.HOST, hostOf(host));
    }
  }

  /** A method that comes only with the other kind's URI was written by the client. */
  private static boolean hasMethodWithItsUri(HttpHeaders headers) {
    return (headers.contains(FORWARDED_METHOD) && headers.contains(FORWARDED_URI))
        || (headers.contains(ORIGINAL_METHOD) && headers.contains(ORIGINAL_URI));
  }

  private static String targetOf(Field uri) {
    String target = RequestTarget.normalize(uri.value);
    if (target == null || !target.startsWith("/")) {
      throw uri.mustBe("a path that starts with a slash, with no space, control character or '#'");
    }
    return target;
  }

  private static HttpMethod methodOf(Field method) {
    if (method.value.isEmpty() || HttpHeaderValidationUtil.validateToken(method.value) >= 0) {
      throw method.mustBe("one method, such as GET");
    }
    return HttpMethod.valueOf(method.value.toUpperCase(Locale.ROOT)); // as many upstreams read it
  }

  private static String hostOf(Field host) {
    String value = host.value;
    if (value.contains(",")
        || value.contains(" ")
        || value.contains("/")
        || !HeadCheck.isHostAndPort(value)) {
      throw host.mustBe("one host, with or without a port");
    }
    return value;
  }

  /** Traefik says ws or wss of a WebSocket's handshake. */
  private static @Nullable String schemeOf(String proto) {
    return switch (proto.toLowerCase(Locale.ROOT)) {
      case "http", "ws" -> "http";
      case "https", "wss" -> "https";
      default -> null;
    };
  }

  /** Gives a rewritten head its scheme, which Reactor Netty keeps apart from the head. */
  static ConnectionInfo withScheme(ConnectionInfo connection, HttpRequest rewritten) {
    String proto = rewritten.headers().get(FORWARDED_PROTO);
    String scheme = proto == null ? null : schemeOf(proto);
    return scheme == null ? connection : connection.withScheme(scheme);
  }

  /**
   * A proxy may announce the client's body and not send it. Then there is no telling where the next
   * question begins.
   */
  static boolean announcesBody(HttpRequest head) {
    return HttpUtil.getContentLength(head, 0L) > 0 || HttpUtil.isTransferEncodingChunked(head);
  }

  private static @Nullable Field either(HttpHeaders headers, AsciiString one, AsciiString other) {
    Field first = only(headers, one);
    Field second = only(headers, other);
    if (first != null && second != null && !first.value.equals(second.value)) {
      throw RefusalException.badRequest(
          "%s and %s differ. The proxy must set one of them and remove the other."
              .formatted(one, other));
    }
    return first != null ? first : second;
  }

  private static @Nullable Field only(HttpHeaders headers, AsciiString name) {
    Iterator<String> values = headers.valueStringIterator(name);
    Field first = values.hasNext() ? new Field(name, values.next()) : null;
    if (values.hasNext()) {
      throw RefusalException.badRequest(name + " must be sent once.");
    }
    return first;
  }

  private void warnOnce(String message, SocketAddress peer) {
    if (!warned.contains(message) && warned.add(message)) {
      OffLoop.run(() -> log.warn(message, peer));
    }
  }

  private record Field(AsciiString name, String value) {
    RefusalException mustBe(String what) {
      return RefusalException.badRequest(name + " must be " + what + ".");
    }
  }
}
