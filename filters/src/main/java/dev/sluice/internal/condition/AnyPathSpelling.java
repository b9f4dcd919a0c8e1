package dev.sluice.internal.condition;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.http.Requests;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * Holds if one of the {@link PathReadings} matches a pattern, in any letter case. Like a route's
 * own Path, it looks at the path that the client sent, before any filter rewrote it.
 */
record AnyPathSpelling(List<PathPattern> patterns) implements Predicate<ServerWebExchange> {

  static AnyPathSpelling parse(List<String> patterns, String basePath) {
    PathPatternParser parser = new PathPatternParser();
    parser.setCaseSensitive(false);
    return new AnyPathSpelling(
        patterns.stream().map(pattern -> parser.parse(bare(pattern, basePath))).toList());
  }

  private static String bare(String pattern, String basePath) {
    if (!pattern.startsWith("/")) {
      throw new ConfigurationException("'" + pattern + "' matches nothing. Start it with a slash.");
    }
    String whole = StringUtils.trimTrailingCharacter(basePath + pattern, '/');
    return whole.isEmpty() ? "/" : whole;
  }

  @Override
  public boolean test(ServerWebExchange exchange) {
    String target = Requests.originalTarget(exchange);
    int query = target.indexOf('?');
    PathContainer path = PathContainer.parsePath(query < 0 ? target : target.substring(0, query));
    return PathReadings.isPlain(path.value())
        ? matches(path)
        : PathReadings.of(path).stream().anyMatch(this::matches);
  }

  private boolean matches(PathContainer path) {
    for (PathPattern pattern : patterns) {
      if (pattern.matches(path)) {
        return true;
      }
    }
    return false;
  }
}
