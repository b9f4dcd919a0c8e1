package dev.sluice.gateway;

import dev.sluice.internal.config.SluiceProperties.ApiKey;
import dev.sluice.internal.settings.RawSettings;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.route.RouteDefinition;

/**
 * Reads a route or an API key that is written as the manual shows, with the result of Boot's binder
 * and without its reflection. Any other entry, such as one with metadata, a nested claim, a relaxed
 * name or a mistake, is left to the binder.
 */
final class PlainEntries {
  /** A map's key that the binder keeps as it is. */
  private static final String WORD = "[A-Za-z0-9][\\w-]*+";

  private static final Pattern DECIMAL = Pattern.compile("-?(0|[1-9]\\d*)");
  private static final Pattern CLAIM = Pattern.compile("\\.claims\\.(" + WORD + ")");
  private static final Pattern STEP =
      Pattern.compile(
          "\\.(?<list>filters|predicates)\\[(?<index>0|[1-9]\\d{0,3})]"
              + "(?:(?<name>\\.name)|\\.args\\.(?<argument>%1$s(?:\\.%1$s|\\[\\d+])*+))?"
                  .formatted(WORD));

  /** One that the binder would neither trim nor escape. */
  private static final Pattern PLAIN_URI = Pattern.compile("[a-z0-9]+://[\\w.:/-]+");

  private PlainEntries() {}

  /**
   * Null if the entry needs the binder. The settings are those of one entry, by their full names.
   */
  static @Nullable Object read(
      Class<?> type, Map<String, Object> settings, PlaceholdersResolver placeholders) {
    try {
      if (type == ApiKey.class) {
        return apiKey(membersOf(settings, placeholders));
      }
      return type == RouteDefinition.class ? route(membersOf(settings, placeholders)) : null;
    } catch (RuntimeException forTheBinder) {
      return null; // It reports a mistake with the file and line.
    }
  }

  /** The values by what follows the entry's index, such as {@code .id}. */
  private static Map<String, Object> membersOf(
      Map<String, Object> settings, PlaceholdersResolver placeholders) {
    Map<String, Object> members = new LinkedHashMap<>();
    settings.forEach(
        (name, written) -> {
          Object value = RawSettings.withoutOrigin(written);
          require(value instanceof String || value instanceof Number || value instanceof Boolean);
          members.put(
              name.substring(name.indexOf(']') + 1),
              RawSettings.hasPlaceholder(value) ? placeholders.resolvePlaceholders(value) : value);
        });
    return members;
  }

  private static ApiKey apiKey(Map<String, Object> members) {
    String user = take(members, ".user");
    String plan = take(members, ".plan");
    String sha256 = take(members, ".sha256");
    Map<String, Object> claims = new LinkedHashMap<>();
    members.forEach((name, value) -> claims.put(match(CLAIM, name).group(1), value));
    return new ApiKey(user, plan, claims, sha256);
  }

  private static String take(Map<String, Object> members, String name) {
    return Objects.toString(members.remove(name), "");
  }

  private static RouteDefinition route(Map<String, Object> members) {
    RouteDefinition route = new RouteDefinition();
    members.forEach(
        (name, value) -> {
          switch (name) {
            case ".id" -> route.setId(value.toString());
            case ".uri" -> route.setUri(URI.create(match(PLAIN_URI, value.toString()).group()));
            case ".order" ->
                route.setOrder(Integer.parseInt(match(DECIMAL, value.toString()).group()));
            default -> addToStep(route, match(STEP, name), value.toString());
          }
        });
    return route;
  }

  private static void addToStep(RouteDefinition route, Matcher name, String value) {
    if (name.group("list").equals("filters")) {
      FilterDefinition filter =
          step(route.getFilters(), name, value, FilterDefinition::new, FilterDefinition::new);
      set(name, value, filter::setName, filter.getArgs());
    } else {
      PredicateDefinition predicate =
          step(
              route.getPredicates(),
              name,
              value,
              PredicateDefinition::new,
              PredicateDefinition::new);
      set(name, value, predicate::setName, predicate.getArgs());
    }
  }

  /** The filter or predicate that the name lies in, which is the list's last or the next. */
  private static <T> T step(
      List<T> steps,
      Matcher name,
      String value,
      Function<String, T> shortForm,
      Supplier<T> longForm) {
    int index = Integer.parseInt(name.group("index"));
    boolean isShort = name.group("name") == null && name.group("argument") == null;
    if (index == steps.size()) {
      steps.add(isShort ? shortForm.apply(value) : longForm.get());
    } else {
      require(index == steps.size() - 1 && !isShort);
    }
    return steps.get(index);
  }

  private static void set(
      Matcher name, String value, Consumer<String> setName, Map<String, String> arguments) {
    String argument = name.group("argument");
    if (argument != null) {
      arguments.put(argument.replace('[', '.').replace("]", ""), value);
    } else if (name.group("name") != null) {
      setName.accept(value);
    }
  }

  private static Matcher match(Pattern pattern, String text) {
    Matcher matcher = pattern.matcher(text);
    require(matcher.matches());
    return matcher;
  }

  private static void require(boolean plain) {
    if (!plain) {
      throw new NotPlainException();
    }
  }

  private static final class NotPlainException extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotPlainException() {
      super(null, null, false, false);
    }
  }
}
