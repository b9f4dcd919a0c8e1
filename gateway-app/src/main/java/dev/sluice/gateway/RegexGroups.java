package dev.sluice.gateway;

import dev.sluice.internal.settings.RawSettings;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.boot.origin.OriginTrackedValue;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Escapes each {@code ${name}} that refers to a regex group of the same filter. Boot would
 * otherwise put the environment's PATH into {@code RewritePath=/a/(?<path>.*), /${path}}.
 */
final class RegexGroups {
  private static final Pattern FILTER = Pattern.compile("^.*[fF]ilters\\[\\d+]");
  private static final Pattern GROUP = Pattern.compile("\\(\\?<(\\w+)>");
  private static final Pattern REFERENCE = Pattern.compile("(?<!\\\\)\\$\\{(\\w+)}");

  private RegexGroups() {}

  static void escapeIn(ConfigurableEnvironment environment) {
    RawSettings.rewrite(environment, RegexGroups::escape);
  }

  private static Map<String, Object> escape(Map<String, Object> settings) {
    Map<String, Set<String>> groupsByFilter = new HashMap<>();
    settings.forEach(
        (name, value) -> {
          if (value.toString().contains("(?<")) {
            Set<String> groups =
                groupsByFilter.computeIfAbsent(filterOf(name), filter -> new HashSet<>());
            GROUP.matcher(value.toString()).results().forEach(group -> groups.add(group.group(1)));
          }
        });
    if (groupsByFilter.isEmpty()) {
      return settings;
    }
    Map<String, Object> escaped = new LinkedHashMap<>(settings);
    escaped.replaceAll(
        (name, value) ->
            RawSettings.hasPlaceholder(value)
                ? escape(value, groupsByFilter.getOrDefault(filterOf(name), Set.of()))
                : value);
    return escaped;
  }

  private static Object escape(Object value, Set<String> groups) {
    String text =
        REFERENCE
            .matcher(value.toString())
            .replaceAll(reference -> groups.contains(reference.group(1)) ? "\\\\$0" : "$0");
    if (text.equals(value.toString())) {
      return value;
    }
    return value instanceof OriginTrackedValue tracked
        ? OriginTrackedValue.of(text, tracked.getOrigin())
        : text;
  }

  /** The name of the filter that the setting is an argument of, or else its own name. */
  private static String filterOf(String name) {
    return FILTER.matcher(name).results().findFirst().map(found -> found.group()).orElse(name);
  }
}
