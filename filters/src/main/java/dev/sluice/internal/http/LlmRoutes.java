package dev.sluice.internal.http;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.internal.config.SluiceFilterFactory;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;

/**
 * What holds for every filter of a route with a token budget, earlier ones included: bodies may be
 * large, and refusals are written so that the providers' SDKs understand them.
 */
public final class LlmRoutes {
  /** The SDKs of OpenAI and Anthropic prefer it to {@code Retry-After}. */
  public static final String RETRY_AFTER_MS = "retry-after-ms";

  private static final long MAX_BODY_BYTES = 32 * 1024 * 1024;

  private static final String SHOULD_RETRY = "x-should-retry";
  private static final long MAX_RETRY_SECONDS = 60;

  /** The settings of a filter that may make its route one of these. */
  public interface Budget {
    boolean countsLlmTokens();
  }

  /** By identity, since a route's hash code is computed from all its parts. */
  private static final LoadingCache<Route, Boolean> HAS_BUDGET =
      Caches.newBuilder()
          .weakKeys()
          .build(
              route ->
                  SluiceFilterFactory.settingsOn(route, Budget.class)
                      .anyMatch(Budget::countsLlmTokens));

  private LlmRoutes() {}

  public static boolean include(ServerWebExchange exchange) {
    Route route = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
    return route != null && HAS_BUDGET.get(route);
  }

  /** 0 on other routes, and for a form, of which a {@code body:} key makes several copies. */
  static long maxBodyBytes(ServerWebExchange exchange) {
    return include(exchange) && !isForm(exchange.getRequest().getHeaders()) ? MAX_BODY_BYTES : 0;
  }

  private static boolean isForm(HttpHeaders headers) {
    return headers.getOrEmpty(HttpHeaders.CONTENT_TYPE).stream()
        .anyMatch(type -> type.toLowerCase(Locale.ROOT).contains("x-www-form-urlencoded"));
  }

  /** The problem with the member {@code error}, whose message all three SDKs show. */
  public static Problem withError(Problem problem) {
    Map<String, String> error = new LinkedHashMap<>();
    error.put("type", errorType(problem.status().value()));
    error.put("code", problem.title().toLowerCase(Locale.ROOT).replace(' ', '_'));
    error.put("message", problem.detail());
    Map<String, Object> members = new LinkedHashMap<>(problem.members());
    members.put("error", error);
    return new Problem(
        problem.status(),
        problem.type(),
        problem.title(),
        problem.detail(),
        problem.retryAfter(),
        members);
  }

  private static String errorType(int status) {
    return switch (status) {
      case 401 -> "authentication_error";
      case 403 -> "permission_error";
      case 404 -> "not_found_error";
      case 413 -> "request_too_large";
      case 429 -> "rate_limit_error";
      default -> status < 500 ? "invalid_request_error" : "api_error";
    };
  }

  /** A timeout or a failure of the upstream is left to the SDK's own rules. */
  static void adviseOnRetry(Problem problem, HttpHeaders headers) {
    long seconds = problem.retryAfter();
    if (seconds > 0 && !headers.containsHeader(RETRY_AFTER_MS)) {
      headers.set(RETRY_AFTER_MS, Long.toString(seconds * 1_000));
    }
    boolean mayPass = problem.status().is5xxServerError() || problem.status().value() == 408;
    if (seconds > MAX_RETRY_SECONDS || (seconds == 0 && !mayPass)) {
      headers.set(SHOULD_RETRY, "false");
    }
    headers.setAccessControlExposeHeaders(
        Stream.concat(
                headers.getAccessControlExposeHeaders().stream(),
                Stream.of(RETRY_AFTER_MS, SHOULD_RETRY))
            .toList());
  }
}
