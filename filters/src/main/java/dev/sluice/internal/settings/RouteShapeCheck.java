package dev.sluice.internal.settings;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Finds what Spring would silently drop before a route is ever built: routes under the wrong
 * prefix, and keys that a route, a filter or a predicate does not have.
 */
public final class RouteShapeCheck {
  private static final ConfigurationPropertyName GATEWAY =
      ConfigurationPropertyName.of(GatewayProperties.PREFIX);
  private static final ConfigurationPropertyName OLD_GATEWAY =
      ConfigurationPropertyName.of("spring.cloud.gateway");
  private static final ConfigurationPropertyName OLD_REDIS =
      ConfigurationPropertyName.of("spring.redis");
  private static final List<String> LISTS = List.of("routes", "default-filters");
  private static final List<String> ROUTE_KEYS = RawSettings.namesOf(RouteDefinition.class);
  private static final List<String> STEP_KEYS = List.of("name", "args");

  private final ConfigurableEnvironment environment;
  private final Predicate<String> isRelevant;

  /** Looks only at entries that have a setting, as {@code name=value}, that is relevant. */
  public RouteShapeCheck(ConfigurableEnvironment environment, Predicate<String> isRelevant) {
    this.environment = environment;
    this.isRelevant = isRelevant;
  }

  public Stream<ConfigurationException> errors(List<ConfigurationProperty> settings) {
    Map<ConfigurationPropertyName, List<ConfigurationProperty>> entries = new LinkedHashMap<>();
    settings.forEach(
        setting ->
            entries
                .computeIfAbsent(entryOf(setting.getName()), name -> new ArrayList<>())
                .add(setting));
    Stream<ConfigurationException> inLists =
        entries.entrySet().stream()
            .filter(entry -> !entry.getKey().isEmpty() && anyRelevant(entry.getValue()))
            .flatMap(entry -> errorsIn(entry.getKey(), entry.getValue()));
    return Stream.concat(inLists, retiredPrefixes(settings));
  }

  /** Files that were written for earlier releases of Gateway and Boot have these. */
  private Stream<ConfigurationException> retiredPrefixes(List<ConfigurationProperty> settings) {
    return settings.stream()
        .filter(
            setting -> !GATEWAY.isAncestorOf(setting.getName()) && anyRelevant(List.of(setting)))
        .map(ConfigurationProperty::getName)
        .flatMap(
            name -> {
              if (OLD_REDIS.isAncestorOf(name)) {
                return Stream.of(moved(OLD_REDIS, "spring.data.redis"));
              }
              int depth = OLD_GATEWAY.getNumberOfElements();
              String word = OLD_GATEWAY.isAncestorOf(name) ? keyAt(name, depth) : null;
              return word == null || word.equals("server")
                  ? Stream.empty()
                  : Stream.of(misplaced(name.chop(depth + 1), word));
            });
  }

  /** The name up to its first list index, such as {@code ...routes[3]}; empty if it has none. */
  private static ConfigurationPropertyName entryOf(ConfigurationPropertyName name) {
    return IntStream.range(1, name.getNumberOfElements())
        .filter(name::isNumericIndex)
        .mapToObj(i -> name.chop(i + 1))
        .findFirst()
        .orElse(ConfigurationPropertyName.EMPTY);
  }

  private boolean anyRelevant(List<ConfigurationProperty> settings) {
    return settings.stream()
        .anyMatch(s -> isRelevant.test(RawSettings.text(s.getName()) + "=" + s.getValue()));
  }

  private Stream<ConfigurationException> errorsIn(
      ConfigurationPropertyName entry, List<ConfigurationProperty> settings) {
    ConfigurationPropertyName list = entry.getParent();
    int depth = entry.getNumberOfElements();
    String word = RawSettings.element(list, depth - 2);
    Optional<String> kind = Spelling.find(word, LISTS);
    Stream<ConfigurationPropertyName> names = settings.stream().map(s -> s.getName());
    if (!GATEWAY.isParentOf(list) || kind.isEmpty()) {
      boolean looksLikeRoutes =
          kind.isPresent()
              || Spelling.relaxed(word).equals("defaultfilter")
              || names.anyMatch(name -> "predicates".equals(keyAt(name, depth)));
      String expected = kind.orElse(word.startsWith("default") ? "default-filters" : "routes");
      return looksLikeRoutes ? Stream.of(misplaced(list, expected)) : Stream.empty();
    }
    if (kind.get().equals("default-filters")) {
      return names.flatMap(name -> stepKey(name, depth)).map(m -> m.at("Default filters"));
    }
    return names
        .flatMap(name -> routeKey(name, depth))
        .map(m -> m.at("Route '" + idOf(entry) + "'"));
  }

  private String idOf(ConfigurationPropertyName route) {
    return Binder.get(environment).bind(route + ".id", String.class).orElse(route.toString());
  }

  private static ConfigurationException misplaced(ConfigurationPropertyName list, String expected) {
    return moved(list, GATEWAY + "." + expected);
  }

  private static ConfigurationException moved(ConfigurationPropertyName name, String place) {
    return new ConfigurationException(
        "Nothing reads '%s'. Move it to '%s'.".formatted(RawSettings.text(name), place));
  }

  private static Stream<ConfigurationException> routeKey(
      ConfigurationPropertyName name, int depth) {
    String key = keyAt(name, depth);
    if (key == null) {
      return Stream.empty();
    }
    if (Spelling.find(key, ROUTE_KEYS).isEmpty()) {
      return Stream.of(Spelling.unknown("key", key, ROUTE_KEYS));
    }
    if (!key.equalsIgnoreCase("filters") && !key.equalsIgnoreCase("predicates")) {
      return Stream.empty();
    }
    if (keyAt(name, depth + 1) != null && !name.isNumericIndex(depth + 1)) {
      return Stream.of(
          new ConfigurationException("'" + key + "' is a list: start each item with '- '."));
    }
    return stepKey(name, depth + 2);
  }

  private static Stream<ConfigurationException> stepKey(ConfigurationPropertyName name, int depth) {
    String key = keyAt(name, depth);
    if (key == null || Spelling.find(key, STEP_KEYS).isPresent()) {
      return Stream.empty();
    }
    return Stream.of(
        new ConfigurationException(
            Character.isUpperCase(key.charAt(0))
                ? "write '- %1$s=...', or '- name: %1$s' with 'args', not '- %1$s: ...'."
                    .formatted(key)
                : "unknown key '%s'. A filter or predicate has 'name' and 'args', and its arguments go under 'args'."
                    .formatted(key)));
  }

  private static @Nullable String keyAt(ConfigurationPropertyName name, int depth) {
    return depth < name.getNumberOfElements() ? RawSettings.element(name, depth) : null;
  }
}
