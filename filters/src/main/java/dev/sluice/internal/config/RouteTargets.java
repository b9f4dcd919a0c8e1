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
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.util.function.SingletonSupplier;

/**
 * Checks that the service's routes lead somewhere. Gateway answers an empty 200 for a scheme that
 * no filter takes; and since the service has no controllers, {@code forward:} can only reach a
 * route.
 */
final class RouteTargets {
  private static final List<String> SERVERS = List.of("http", "https", "h2c", "ws", "wss");
  private static final List<String> SCHEMES =
      Stream.concat(SERVERS.stream(), Stream.of("lb", "forward", "no")).toList();

  private final List<RouteDefinition> all;
  private final Supplier<ForwardTargets> forwardTargets;

  RouteTargets(List<RouteDefinition> all) {
    this.all = all;
    this.forwardTargets = SingletonSupplier.of(() -> new ForwardTargets(all));
  }

  void checkUri(URI uri, RouteDefinition route) {
    String scheme = uri.getScheme();
    switch (scheme) {
      case "no" -> {} // no://op is for routes whose filters answer.
      case "forward" -> checkForward(uri, other -> !other.equals(route));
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
  void checkHostPorts() {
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

  void checkFallback(Step step) {
    if (step.settings() instanceof SpringCloudCircuitBreakerFilterFactory.Config breaker
        && breaker.getFallbackUri() != null) {
      checkForward(breaker.getFallbackUri(), route -> true);
    }
  }

  private void checkForward(URI uri, Predicate<RouteDefinition> eligible) {
    String path = requireNonNullElse(uri.getPath(), "");
    boolean isTemplate = path.contains("{");
    if (!isTemplate && !forwardTargets.get().anyMayTake(path, eligible)) {
      throw new ConfigurationException(
          "no route takes '%s', and the service has no controllers. Add a route for that path."
              .formatted(uri));
    }
  }
}
