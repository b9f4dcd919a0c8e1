package dev.sluice.internal.config;

import dev.sluice.core.internal.config.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.PathContainer.PathSegment;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/**
 * Finds the routes that may take a path. Each is filed under the literal segments with which its
 * Path patterns start, so a search tries only those under a prefix of the path.
 */
final class ForwardTargets {
  private static final Pattern WILDCARD = Pattern.compile("[*?{]");

  private final Map<List<String>, List<RouteDefinition>> byPrefix = new HashMap<>();

  ForwardTargets(List<RouteDefinition> routes) {
    for (RouteDefinition route : routes) {
      for (String pattern : patternsOf(route).findFirst().orElse(List.of("/**"))) {
        byPrefix.computeIfAbsent(literalPrefix(pattern), prefix -> new ArrayList<>()).add(route);
      }
    }
  }

  boolean anyMayTake(String path, Predicate<RouteDefinition> eligible) {
    PathContainer parsed = PathContainer.parsePath(StringUtils.trimTrailingCharacter(path, '/'));
    List<String> segments =
        parsed.elements().stream()
            .filter(PathSegment.class::isInstance)
            .map(segment -> ((PathSegment) segment).valueToMatch())
            .toList();
    for (int length = segments.size(); length >= 0; length--) {
      for (RouteDefinition route : byPrefix.getOrDefault(segments.subList(0, length), List.of())) {
        if (eligible.test(route) && mayTake(route, parsed)) {
          return true;
        }
      }
    }
    return false;
  }

  private static List<String> literalPrefix(String pattern) {
    return Arrays.stream(StringUtils.tokenizeToStringArray(pattern, "/", false, true))
        .takeWhile(segment -> !WILDCARD.matcher(segment).find())
        .toList();
  }

  /** The patterns of each Path predicate. */
  private static Stream<List<String>> patternsOf(RouteDefinition route) {
    return route.getPredicates().stream()
        .filter(predicate -> "Path".equals(predicate.getName()))
        .map(predicate -> predicate.getArgs().values().stream().flatMap(Values::items).toList());
  }

  private static boolean mayTake(RouteDefinition route, PathContainer path) {
    return patternsOf(route)
        .allMatch(patterns -> patterns.stream().anyMatch(pattern -> mayMatch(pattern, path)));
  }

  private static boolean mayMatch(String pattern, PathContainer path) {
    try {
      return PathPatternParser.defaultInstance
          .parse(StringUtils.trimTrailingCharacter(pattern, '/'))
          .matches(path);
    } catch (PatternParseException reportedForItsOwnRoute) {
      return true;
    }
  }
}
