package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.internal.settings.PlanNames;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.handler.predicate.RoutePredicateFactory;

/** The arguments of one filter on one route. It holds none that the filter does not know. */
public final class Arguments {
  /** {@code limits}, {@code limits.2}, {@code limits[2]}, or the shortcut's {@code _genkey_2}. */
  private static final Pattern INDEXED =
      Pattern.compile("(.*?)(?:(?:[.\\[]|(?<=genkey)_)(\\d{1,6})]?)?");

  private static final String SHORTCUT = "genkey";

  /** Ends the name of an argument that is read with {@link #nested}. */
  public static final String NESTED = ".**";

  private final @Nullable String routeId;
  private final Map<String, SortedMap<Integer, String>> values = new LinkedHashMap<>();

  /**
   * The first of the {@code known} names takes the values of the shortcut form. A name that ends in
   * {@code .*} is a map.
   */
  Arguments(FilterArguments written, List<String> known) {
    routeId = written.getRouteId();
    written.forEach(
        (key, value) -> {
          String head = key.split("[.\\[]", 2)[0];
          Optional<String> nested = Spelling.find(head + NESTED, known);
          if (nested.isPresent()) {
            String name = nested.get().replace(NESTED, key.substring(head.length()));
            values.computeIfAbsent(name, n -> new TreeMap<>()).put(-1, value);
            return;
          }
          Matcher parts = INDEXED.matcher(key);
          // In a map, the first number is an entry's name.
          String stem =
              parts.matches() && Spelling.find(parts.group(1) + ".*", known).isEmpty()
                  ? parts.group(1)
                  : key;
          int index = stem.equals(key) ? -1 : Integer.parseInt(parts.group(2));
          values.computeIfAbsent(nameOf(stem, known), n -> new TreeMap<>()).put(index, value);
        });
  }

  /** Those of a filter that is written with none. */
  public static Arguments none() {
    return new Arguments(new FilterArguments(), List.of());
  }

  private static String nameOf(String stem, List<String> known) {
    if (Spelling.relaxed(stem).equals(SHORTCUT)) {
      return known.get(0);
    }
    String[] path = stem.split("\\.", 2);
    Optional<String> map = Spelling.find(path[0] + ".*", known);
    if (map.isPresent()) {
      if (path.length == 1) {
        throw new ConfigurationException(
                "is a map, with a line such as 'name: value' for each entry.")
            .at(location(stem));
      }
      return map.get().replace("*", PlanNames.decode(path[1]));
    }
    List<String> shown = known.stream().map(name -> name.replace(NESTED, "")).toList();
    return Spelling.find(stem, known).orElseThrow(() -> Spelling.unknown("argument", stem, shown));
  }

  /** The {@code name} argument, under which routes share state. It defaults to the route's id. */
  public String scope() {
    return optional("name", name -> name)
        .or(() -> Optional.ofNullable(routeId))
        .orElseThrow(() -> missing("name"));
  }

  public <T> Optional<T> optional(String name, Function<String, T> reader) {
    SortedMap<Integer, String> given = values.get(name);
    if (given == null) {
      return Optional.empty();
    }
    if (given.size() > 1) {
      throw new ConfigurationException("takes one value, not " + given.values() + ".")
          .at(location(name));
    }
    return Optional.of(read(name, given.get(given.firstKey()), reader));
  }

  /** Reads the argument, or else {@code defaultValue}, which is written as a user would. */
  public <T> T get(String name, String defaultValue, Function<String, T> reader) {
    return optional(name, reader).orElseGet(() -> reader.apply(defaultValue));
  }

  /** Reads a YAML list, or one string with commas, as one string with commas. */
  public <T> Optional<T> list(String name, Function<String, T> reader) {
    return Optional.ofNullable(values.get(name))
        .map(items -> read(name, String.join(",", items.values()), reader));
  }

  /** Reads each entry of a map as a {@link #list}. */
  public <T> Map<String, T> map(String name, Function<String, T> reader) {
    Map<String, T> entries = new LinkedHashMap<>();
    for (String key : values.keySet()) {
      if (key.startsWith(name + ".")) {
        entries.put(key.substring(name.length() + 1), list(key, reader).orElseThrow());
      }
    }
    return entries;
  }

  /** Reads an argument of any shape. Each value is under the rest of its name: {@code .0.name}. */
  public <T> Optional<T> nested(String name, Function<Map<String, String>, T> reader) {
    Map<String, String> members = new LinkedHashMap<>();
    for (String key : values.keySet()) {
      if (key.equals(name) || key.startsWith(name + ".") || key.startsWith(name + "[")) {
        members.put(key.substring(name.length()), list(key, text -> text).orElseThrow());
      }
    }
    return members.isEmpty()
        ? Optional.empty()
        : Optional.of(ConfigurationException.within(location(name), () -> reader.apply(members)));
  }

  /** Refuses the arguments that one of Gateway's predicates would silently ignore. */
  public static void requireKnown(RoutePredicateFactory<?> predicate, Set<String> written) {
    BuiltInArgumentsCheck.check(predicate, written);
  }

  /** Every argument's text by its name, the same for the shortcut form, a list and a string. */
  Map<String, List<String>> asText() {
    Map<String, List<String>> text = new LinkedHashMap<>();
    values.forEach(
        (name, items) ->
            text.put(name, List.of(String.join(",", items.values()).strip().split("\\s*,\\s*"))));
    return text;
  }

  public static ConfigurationException missing(String name) {
    return new ConfigurationException("the argument '" + name + "' is required.");
  }

  private static <T> T read(String name, @Nullable String text, Function<String, T> reader) {
    if (text == null || text.isBlank()) {
      throw new ConfigurationException("has no value.").at(location(name));
    }
    // Text copied from a web page brings no-break spaces with it.
    String plain = text.replace('\u00a0', ' ').strip();
    return ConfigurationException.within(location(name), () -> reader.apply(plain));
  }

  private static String location(String name) {
    return "argument '" + name + "'";
  }
}
