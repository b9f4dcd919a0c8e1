package dev.sluice.internal.config;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.core.internal.config.Values;
import dev.sluice.internal.config.HttpValues.HostName;
import dev.sluice.internal.config.RouteOutline.Step;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/**
 * Checks that the service's routes lead somewhere. Gateway answers an empty 200 for a scheme that
 * no filter takes; and since the service has no controllers, {@code forward:} can only reach a
 * route.
 */
final class RouteTargets {
  private static final List<String> SERVERS = List.of("http", "https", "h2c", "ws", "wss");
  private static final List<String> SCHEMES =
      Stream.concat(SERVERS.stream(), Stream.of("lb", "forward", "no")).toList();

  private RouteTargets() {}

  static void checkUri(URI uri, RouteDefinition route, List<RouteDefinition> all) {
    String scheme = uri.getScheme();
    switch (scheme) {
      case "no" -> {} // no://op is for routes whose filters answer.
      case "forward" -> checkForward(uri, all.stream().filter(other -> !other.equals(route)));
      case "lb" -> checkServer(uri.isOpaque() ? URI.create(uri.getRawSchemeSpecificPart()) : uri);
      default -> checkServer(uri);
    }
  }

  private static void checkServer(URI uri) {
    String scheme = String.valueOf(uri.getScheme());
    if (!scheme.equals("lb") && !SERVERS.contains(scheme.toLowerCase(Locale.ROOT))) {
      throw Spelling.unknown("scheme", scheme, SCHEMES);
    }
    if (uri.getHost() == null) {
      throw new ConfigurationException(
          scheme.equals("lb")
              ? "a service's name follows 'lb://', and has only letters, digits, dots and hyphens."
              : "it needs a valid host and port, as in http://orders:8080.");
    }
  }

  /** A Host pattern without a port takes every port, also that of a later route. */
  static void checkHostPorts(List<RouteDefinition> all) {
    Map<String, String> takenAtAnyPort = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (RouteDefinition route :
        all.stream().sorted(comparing(RouteDefinition::getOrder)).toList()) {
      List<HostName> hosts = valuesOf(route, "Host").map(HostName::ofPattern).toList();
      for (HostName host : hosts) {
        String earlier = takenAtAnyPort.get(host.name());
        if (host.hasPort() && earlier != null && !hosts.contains(new HostName(host.name(), ""))) {
          throw new ConfigurationException(
              "Route '%s': the earlier route '%s' takes %s at any port. Put the route with the port first."
                  .formatted(route.getId(), earlier, host.name()));
        }
      }
      hosts.stream()
          .filter(host -> !host.hasPort())
          .forEach(host -> takenAtAnyPort.putIfAbsent(host.name(), String.valueOf(route.getId())));
    }
  }

  private static Stream<String> valuesOf(RouteDefinition route, String predicateName) {
    return route.getPredicates().stream()
        .filter(predicate -> predicateName.equals(predicate.getName()))
        .flatMap(predicate -> predicate.getArgs().values().stream())
        .flatMap(Values::items);
  }

  static void checkFallback(Step step, List<RouteDefinition> all) {
    if (step.settings() instanceof SpringCloudCircuitBreakerFilterFactory.Config breaker
        && breaker.getFallbackUri() != null) {
      checkForward(breaker.getFallbackUri(), all.stream());
    }
  }

  private static void checkForward(URI uri, Stream<RouteDefinition> candidates) {
    String path = requireNonNullElse(uri.getPath(), "");
    boolean isTemplate = path.contains("{");
    if (!isTemplate && candidates.noneMatch(route -> mayTake(route, path))) {
      throw new ConfigurationException(
          "no route takes '%s', and the service has no controllers. Add a route for that path."
              .formatted(uri));
    }
  }

  private static boolean mayTake(RouteDefinition route, String path) {
    return route.getPredicates().stream()
        .filter(predicate -> "Path".equals(predicate.getName()))
        .allMatch(
            predicate ->
                predicate.getArgs().values().stream()
                    .flatMap(Values::items)
                    .anyMatch(pattern -> mayMatch(pattern, path)));
  }

  private static boolean mayMatch(String pattern, String path) {
    try {
      return PathPatternParser.defaultInstance
          .parse(StringUtils.trimTrailingCharacter(pattern, '/'))
          .matches(PathContainer.parsePath(StringUtils.trimTrailingCharacter(path, '/')));
    } catch (PatternParseException reportedForItsOwnRoute) {
      return true;
    }
  }
}
