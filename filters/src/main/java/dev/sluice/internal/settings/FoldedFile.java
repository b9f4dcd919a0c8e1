package dev.sluice.internal.settings;

import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.env.PropertySourceInfo;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.core.env.MapPropertySource;

/**
 * A configuration file that shows its routes and its API keys as one name each.
 *
 * <p>Boot indexes all the names of a file several times in a start, and scans them all for each
 * list or map that it binds. Each route has several of those, so n routes cost n² steps. Here such
 * a list is folded: {@link #getPropertyNames} has only its own name, with an empty value. Boot
 * still decides which source a list comes from, and whoever binds it then takes the entries from
 * {@link #list}, one by one. A placeholder can still name any setting inside, and {@link
 * #getSource} has them all.
 *
 * <p>A list stays unfolded if it is written in two spellings or out of order, so that Boot merges
 * or refuses it as usual, or if Spring Cloud has to find a {@code {cipher}} value in it.
 */
public final class FoldedFile extends MapPropertySource
    implements PropertySourceInfo, OriginLookup<String> {
  private static final List<ConfigurationPropertyName> LONG_LISTS =
      List.of(
          ConfigurationPropertyName.of(GatewayProperties.PREFIX + ".routes"),
          ConfigurationPropertyName.of("sluice.api-keys"));

  private final Map<ConfigurationPropertyName, FoldedList> lists = new HashMap<>();
  private final List<String> shownNames = new ArrayList<>();

  /** The settings are those that one of Boot's loaders read. They must not change. */
  public FoldedFile(String name, Map<String, Object> settings) {
    super(name, settings);
    Map<String, List<String>> namesByStem =
        settings.keySet().stream().collect(groupingBy(FoldedFile::stemOf));
    Set<String> foldedStems = new HashSet<>();
    for (ConfigurationPropertyName list : LONG_LISTS) {
      List<String> stems =
          namesByStem.keySet().stream().filter(stem -> isPartOf(list, stem)).toList();
      if (stems.size() != 1 || !list.equals(ConfigurationPropertyName.adapt(stems.get(0), '.'))) {
        continue;
      }
      String stem = stems.get(0);
      List<String> names = namesByStem.getOrDefault(stem, List.of());
      if (names.stream().noneMatch(setting -> isEncrypted(settings.get(setting)))) {
        FoldedList.of(stem, names, settings)
            .ifPresent(
                folded -> {
                  lists.put(list, folded);
                  foldedStems.add(stem);
                  shownNames.add(list.toString());
                });
      }
    }
    settings.keySet().stream()
        .filter(setting -> !foldedStems.contains(stemOf(setting)))
        .forEach(shownNames::add);
  }

  /** The name up to its first bracket. */
  private static String stemOf(String name) {
    int bracket = name.indexOf('[');
    return bracket < 0 ? name : name.substring(0, bracket);
  }

  private static boolean isPartOf(ConfigurationPropertyName list, String stem) {
    return list.equals(ConfigurationPropertyName.adapt(stem, '.').chop(list.getNumberOfElements()));
  }

  private static boolean isEncrypted(@Nullable Object value) {
    return String.valueOf(value).startsWith("{cipher}");
  }

  /** Null unless this file has folded a list of that name. */
  public @Nullable FoldedList list(ConfigurationPropertyName name) {
    return lists.get(name);
  }

  @Override
  public String[] getPropertyNames() {
    return shownNames.toArray(String[]::new);
  }

  @Override
  public boolean containsProperty(String name) {
    return find(name) != null;
  }

  @Override
  public @Nullable Object getProperty(String name) {
    Object value = find(name);
    return value == null ? null : RawSettings.withoutOrigin(value);
  }

  @Override
  public @Nullable Origin getOrigin(String name) {
    return Origin.from(find(name));
  }

  private @Nullable Object find(String name) {
    Object value = source.get(name);
    if (value != null) {
      return value;
    }
    for (var list : lists.entrySet()) {
      ConfigurationPropertyName listName = list.getKey();
      if (name.equals(listName.toString())) {
        return "";
      }
      if (name.startsWith(listName.toString())) {
        ConfigurationPropertyName parsed = ConfigurationPropertyName.adapt(name, '.');
        if (listName.isAncestorOf(parsed)) {
          return list.getValue().find(parsed, listName.getNumberOfElements());
        }
      }
    }
    return null;
  }

  @Override
  public boolean isImmutable() {
    return true;
  }
}
