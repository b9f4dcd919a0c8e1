package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.core.internal.config.Values;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.http.HttpMethod;
import org.springframework.util.StringUtils;

/** Parses the arguments that name HTTP methods, statuses and hosts. */
public final class HttpValues {
  private HttpValues() {}

  public static Set<HttpMethod> methods(String text) {
    List<String> known = Arrays.stream(HttpMethod.values()).map(HttpMethod::name).toList();
    return Values.items(text)
        .map(
            word ->
                Spelling.find(word, known)
                    .orElseThrow(() -> Spelling.unknown("method", word, known)))
        .map(HttpMethod::valueOf)
        .collect(Collectors.toUnmodifiableSet());
  }

  /** Reads statuses such as {@code 5xx, 404}. */
  public static Set<Integer> statuses(String text) {
    return Values.items(text)
        .flatMap(
            item -> {
              if (!item.matches("(?i)[1-5](xx|\\d\\d)")) {
                throw new ConfigurationException(
                    "'" + item + "' is not a status such as 404 or 5xx.");
              }
              return IntStream.rangeClosed(
                      Integer.parseInt(item.replaceAll("\\D", "0")),
                      Integer.parseInt(item.replaceAll("\\D", "9")))
                  .boxed();
            })
        .collect(Collectors.toUnmodifiableSet());
  }

  /**
   * A Host header, or a pattern for one, in its two parts.
   *
   * @param name without a trailing dot
   * @param port without leading zeros, and empty if there is none
   */
  public record HostName(String name, String port) {
    public static HostName ofHeader(String header) {
      return ofPattern(header.toLowerCase(Locale.ROOT));
    }

    /** Keeps the letter case, which matters in a variable. */
    public static HostName ofPattern(String pattern) {
      int colon = indexOfPortColon(pattern);
      String name = colon < 0 ? pattern : pattern.substring(0, colon);
      String port = colon < 0 ? "" : pattern.substring(colon + 1);
      return new HostName(
          StringUtils.trimTrailingCharacter(name, '.'),
          StringUtils.trimLeadingCharacter(port, '0'));
    }

    /** Passes over the colons of an IPv6 address, and that of a {@code {variable:regex}}. */
    private static int indexOfPortColon(String text) {
      int depth = 0;
      for (int i = 0; i < text.length(); i++) {
        char c = text.charAt(i);
        if (c == '[' || c == '{') {
          depth++;
        } else if (c == ']' || c == '}') {
          depth--;
        } else if (c == ':' && depth == 0) {
          return i;
        }
      }
      return -1;
    }

    public boolean hasPort() {
      return !port.isEmpty();
    }
  }
}
