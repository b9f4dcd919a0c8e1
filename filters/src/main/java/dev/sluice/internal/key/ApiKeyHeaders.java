package dev.sluice.internal.key;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;

/** The request headers in which an API key of Sluice's can come. */
public final class ApiKeyHeaders {
  public static final String API_KEY = "X-Api-Key";
  public static final String GOOGLE_API_KEY = "X-Goog-Api-Key";

  /** The start of every key that Sluice generates. */
  public static final String KEY_PREFIX = "sluice_";

  private static final String BEARER = "Bearer ";
  private static final String ATTRIBUTE = ApiKeyHeaders.class.getName();

  private record AcceptedKey(String key) {
    @Override
    public String toString() {
      return "(hidden)";
    }
  }

  private ApiKeyHeaders() {}

  /** Whether it has the form of a key that Sluice generated. */
  public static boolean isGenerated(String key) {
    return key.startsWith(KEY_PREFIX);
  }

  /** The token in a value of {@code Authorization}, or null if it has another scheme. */
  public static @Nullable String bearerToken(@Nullable String authorization) {
    return authorization != null && StringUtils.startsWithIgnoreCase(authorization, BEARER)
        ? authorization.substring(BEARER.length()).strip()
        : null;
  }

  public static void noteAccepted(ServerWebExchange exchange, String key) {
    exchange.getAttributes().put(ATTRIBUTE, new AcceptedKey(key));
  }

  /**
   * The headers that now hold the key which {@code Authenticate} accepted, or any that Sluice
   * generated. A header that a filter has since set to an upstream's credential is not among them.
   */
  public static List<String> carryingKey(ServerWebExchange exchange) {
    AcceptedKey accepted = exchange.getAttribute(ATTRIBUTE);
    HttpHeaders headers = exchange.getRequest().getHeaders();
    return Stream.of(API_KEY, HttpHeaders.AUTHORIZATION, GOOGLE_API_KEY)
        .filter(name -> headers.getOrEmpty(name).stream().anyMatch(value -> holds(value, accepted)))
        .toList();
  }

  private static boolean holds(String value, @Nullable AcceptedKey accepted) {
    String token = bearerToken(value);
    String key = token == null ? value : token;
    return isGenerated(key) || (accepted != null && key.equals(accepted.key));
  }
}
