package dev.sluice.internal.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.internal.http.RefusalException;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.UriUtils;
import reactor.core.publisher.Mono;

/** Finds values in a request. Names match in any letter case, as some upstreams read them. */
final class RequestValues {
  private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

  private RequestValues() {}

  static Mono<String> user(ServerWebExchange exchange) {
    return Monos.flatMapInline(
        verified(exchange),
        user -> StringUtils.hasText(user.getName()) ? Mono.just(user.getName()) : Mono.empty());
  }

  static Mono<String> claim(ServerWebExchange exchange, String name) {
    return Monos.flatMapInline(
        verified(exchange), user -> only("claim:" + name, Claims.find(claimsOf(user), name)));
  }

  private static Mono<Principal> verified(ServerWebExchange exchange) {
    return Monos.flatMapInline(
        exchange.<Principal>getPrincipal(),
        principal ->
            principal instanceof Authentication login && !TRUST.isAuthenticated(login)
                ? Mono.empty()
                : Mono.just(principal));
  }

  private static Map<String, Object> claimsOf(Principal principal) {
    if (principal instanceof Authentication login
        && login.getPrincipal() instanceof ClaimAccessor token) {
      return token.getClaims();
    }
    return principal instanceof Identity identity ? identity.claims() : Map.of();
  }

  static List<String> header(ServerWebExchange exchange, String name) {
    return exchange.getRequest().getHeaders().getOrEmpty(name);
  }

  static List<String> query(ServerWebExchange exchange, String name) {
    return named(exchange.getRequest().getQueryParams(), name)
        .flatMap(List::stream)
        .map(value -> requireNonNullElse(value, ""))
        .toList();
  }

  static List<String> cookie(ServerWebExchange exchange, String name) {
    return named(exchange.getRequest().getCookies(), name)
        .flatMap(List::stream)
        .map(cookie -> percentDecoded(cookie.getValue()))
        .toList();
  }

  static List<String> pathVariable(ServerWebExchange exchange, String name) {
    return named(ServerWebExchangeUtils.getUriTemplateVariables(exchange), name).toList();
  }

  /**
   * The one value, if any. With two, the gateway might count one and the upstream use the other.
   */
  static Mono<String> only(String source, List<String> values) {
    if (values.isEmpty()) {
      return Mono.empty();
    }
    String value = values.get(0);
    if (values.size() > 1 && !values.stream().allMatch(value::equals)) {
      return Mono.error(
          RefusalException.badRequest(
              "The request gives different values for " + source + ". Send one."));
    }
    return value.isBlank() ? Mono.empty() : Mono.just(value);
  }

  private static <V> Stream<V> named(Map<String, V> values, String name) {
    return values.entrySet().stream()
        .filter(entry -> entry.getKey().equalsIgnoreCase(name))
        .map(Map.Entry::getValue);
  }

  private static String percentDecoded(String value) {
    try {
      return UriUtils.decode(value, UTF_8);
    } catch (IllegalArgumentException notEncoded) {
      return value; // A cookie may hold a bare percent sign.
    }
  }
}
