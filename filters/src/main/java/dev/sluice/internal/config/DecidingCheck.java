package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.config.RouteOutline.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.gateway.filter.factory.GatewayFilterFactory;
import org.springframework.cloud.gateway.route.RouteDefinition;

/** Finds what a route cannot do with {@code sluice.mode: decide}, or does to less effect. */
final class DecidingCheck {
  private static final Logger log = LoggerFactory.getLogger(DecidingCheck.class);

  private static final Set<String> ANSWER_FROM_THE_HEAD =
      Set.of("RedirectTo", "RequestHeaderSize", "RequestRateLimiter", "RequestSize", "SetStatus");

  private static final Set<String> CHANGE_THE_REQUEST =
      Set.of(
          "AddRequestHeader",
          "AddRequestHeadersIfNotPresent",
          "AddRequestParameter",
          "FallbackHeaders",
          "MapRequestHeader",
          "PrefixPath",
          "PreserveHostHeader",
          "RemoveRequestHeader",
          "RemoveRequestParameter",
          "RequestHeaderToRequestUri",
          "RewritePath",
          "RewriteRequestParameter",
          "SetPath",
          "SetRequestHeader",
          "SetRequestHostHeader",
          "SetRequestUri",
          "StripPrefix");

  private static final Set<String> CHANGE_RESPONSE_HEADERS =
      Set.of(
          "AddResponseHeader",
          "DedupeResponseHeader",
          "RemoveResponseHeader",
          "RewriteLocationResponseHeader",
          "RewriteResponseHeader",
          "SecureHeaders",
          "SetResponseHeader");

  private final Set<String> warned = new TreeSet<>();

  @SuppressWarnings("unchecked") // The settings are those that this very factory read.
  static void checkFilter(GatewayFilterFactory<?> factory, Object settings) {
    String obstacle =
        factory instanceof SluiceFilterFactory<?> sluice
            ? ((SluiceFilterFactory<Object>) sluice).obstacleToDeciding(settings)
            : stockObstacle(factory.name());
    if (obstacle != null) {
      throw new ConfigurationException("does not work with sluice.mode: decide: " + obstacle + ".")
          .at("filter " + factory.name());
    }
  }

  private static @Nullable String stockObstacle(String filter) {
    if (ANSWER_FROM_THE_HEAD.contains(filter)
        || CHANGE_THE_REQUEST.contains(filter)
        || CHANGE_RESPONSE_HEADERS.contains(filter)) {
      return null;
    }
    return switch (filter) {
      case "CacheRequestBody", "ModifyRequestBody", "JsonToGrpc" -> "it needs the request's body";
      case "Retry", "CircuitBreaker" -> "it needs the call to the upstream";
      default -> "it needs the upstream's response";
    };
  }

  /** Logs each finding once, however many routes and reloads have it. */
  synchronized void warn(List<RouteDefinition> routes, List<Step> steps) {
    warnOnce(
        namesOf(steps, CHANGE_THE_REQUEST::contains),
        "what these filters change cannot reach the upstream, and only later filters see it. Make"
            + " the change in the proxy too");
    List<String> ofResponses = namesOf(steps, CHANGE_RESPONSE_HEADERS::contains);
    if (routes.stream().anyMatch(route -> route.getMetadata().containsKey("cors"))) {
      ofResponses.add("CORS rules");
    }
    warnOnce(
        ofResponses,
        "these cannot reach the upstream's response, and change only Sluice's answer. Set their"
            + " headers in the proxy too");
    warnOnce(
        namesOf(steps, "RequestSize"::equals),
        "this filter passes a request whose Content-Length the proxy does not tell, as with Traefik"
            + " and Envoy");
  }

  private static List<String> namesOf(List<Step> steps, Predicate<String> wanted) {
    return new ArrayList<>(
        steps.stream().map(Step::name).filter(wanted).distinct().sorted().toList());
  }

  private void warnOnce(List<String> names, String finding) {
    String message =
        "With sluice.mode: decide, %s: %s.".formatted(finding, String.join(", ", names));
    if (!names.isEmpty() && warned.add(message)) {
      log.warn(message);
    }
  }
}
