package dev.sluice.internal.condition;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriUtils;

/**
 * The ways in which upstreams read a path.
 *
 * <ol>
 *   <li>as routes do, segment by segment
 *   <li>decoded first, with repeated slashes merged: {@code /api%2Fadmin} is {@code /api/admin}
 *   <li>also with a backslash for a slash, up to a NUL, and each segment trimmed and without its
 *       {@code ;parameters}
 * </ol>
 *
 * The last two have no trailing slash and no dot segments.
 */
public final class PathReadings {
  private PathReadings() {}

  public static List<PathContainer> of(PathContainer path) {
    String decoded = UriUtils.decode(path.value(), UTF_8);
    return List.of(
        path,
        pathOf(decoded, segment -> segment),
        pathOf(upTo('\0', decoded).replace('\\', '/'), segment -> upTo(';', segment).trim()));
  }

  /** True only of a path whose readings are all the same. */
  static boolean isPlain(String path) {
    return path.indexOf('%') < 0
        && path.indexOf(';') < 0
        && !path.contains("//")
        && !path.contains("/.")
        && !path.endsWith("/");
  }

  private static PathContainer pathOf(String decoded, UnaryOperator<String> readSegment) {
    return PathContainer.parsePath(
        StringUtils.cleanPath(
            Arrays.stream(decoded.split("/"))
                .map(readSegment)
                .filter(segment -> !segment.isEmpty())
                .map(segment -> UriUtils.encode(segment, UTF_8))
                .collect(Collectors.joining("/", "/", ""))));
  }

  private static String upTo(char end, String text) {
    int index = text.indexOf(end);
    return index < 0 ? text : text.substring(0, index);
  }
}
