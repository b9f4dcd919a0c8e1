package dev.sluice.internal.settings;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.env.PropertySourceInfo;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.core.env.MapPropertySource;

/**
 * A configuration file that shows its routes, its API keys and the instances of each service as one
 * name each.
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
  private static final ConfigurationPropertyName ROUTES =
      ConfigurationPropertyName.of(GatewayProperties.PREFIX + ".routes");
  private static final ConfigurationPropertyName API_KEYS =
      ConfigurationPropertyName.of("sluice.api-keys");
  private static final ConfigurationPropertyName SERVICES =
      ConfigurationPropertyName.of("spring.cloud.discovery.client.simple.instances");
  private static final Pattern INDEX = Pattern.compile("\\[\\d");

  private final Map<ConfigurationPropertyName, FoldedList> lists = new HashMap<>();
  private final Set<String> shownNames = new LinkedHashSet<>();

  /** The settings are those that one of Boot's loaders read. They must not change. */
  public FoldedFile(String name, Map<String, Object> settings) {
    super(name, settings);
    Map<String, List<String>> namesByStem = groupByStem(settings.keySet());
    Map<ConfigurationPropertyName, Long> spellings =
        namesByStem.keySet().stream()
            .flatMap(stem -> foldableListOf(parse(stem)).stream())
            .collect(groupingBy(list -> list, counting()));
    namesByStem.forEach(
        (stem, names) -> {
          ConfigurationPropertyName list = parse(stem);
          boolean foldable =
              spellings.getOrDefault(list, 0L) == 1
                  && names.stream().noneMatch(setting -> isEncrypted(settings.get(setting)));
          FoldedList folded = foldable ? FoldedList.of(stem, names, settings) : null;
          if (folded == null) {
            shownNames.addAll(names);
          } else {
            lists.put(list, folded);
            shownNames.add(stem);
          }
        });
  }

  private static Map<String, List<String>> groupByStem(Set<String> names) {
    Map<String, List<String>> byStem = new LinkedHashMap<>();
    String lastList = "";
    List<String> group = new ArrayList<>();
    for (String name : names) {
      if (lastList.isEmpty() || !name.startsWith(lastList)) {
        String stem = stemOf(name);
        lastList = stem.equals(name) ? "" : stem + "[";
        group = byStem.computeIfAbsent(stem, first -> new ArrayList<>());
      }
      group.add(name);
    }
    return byStem;
  }

  /** The name up to its first list index. */
  private static String stemOf(String name) {
    Matcher index = INDEX.matcher(name);
    return index.find() ? name.substring(0, index.start()) : name;
  }

  /** The list that has this name, or that the name lies in. */
  private static Optional<ConfigurationPropertyName> foldableListOf(
      ConfigurationPropertyName name) {
    if (SERVICES.isAncestorOf(name)) {
      return Optional.of(name.chop(SERVICES.getNumberOfElements() + 1));
    }
    return Stream.of(ROUTES, API_KEYS)
        .filter(list -> list.equals(name) || list.isAncestorOf(name))
        .findFirst();
  }

  private static ConfigurationPropertyName parse(String name) {
    return ConfigurationPropertyName.adapt(name, '.');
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
    if (shownNames.contains(name)) {
      return "";
    }
    if (name.indexOf('[') < 0) {
      return null;
    }
    ConfigurationPropertyName stem = parse(stemOf(name));
    ConfigurationPropertyName whole = parse(name);
    FoldedList list = lists.get(stem);
    return list != null && stem.isAncestorOf(whole)
        ? list.find(whole, stem.getNumberOfElements())
        : null;
  }

  @Override
  public boolean isImmutable() {
    return true;
  }
}
