package dev.sluice.internal.config;

import static java.util.stream.Collectors.toSet;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.internal.settings.RawSettings;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Finds {@code sluice.*} settings that do not exist, texts in place of maps, and durations without
 * a unit.
 */
final class SluiceSettingsCheck {
  private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("sluice");
  private static final Pattern LIST_INDEX = Pattern.compile("\\[\\d+]");

  /** Every setting's type, by its name without list indexes. */
  private final Map<String, Class<?>> known = new LinkedHashMap<>();

  private final ConfigurableEnvironment environment;

  SluiceSettingsCheck(ConfigurableEnvironment environment) {
    this.environment = environment;
    register(ROOT.toString(), CoreProperties.class);
    register(ROOT.toString(), SluiceProperties.class);
  }

  private void register(String name, Class<?> type) {
    if (!type.isRecord()) {
      known.put(name, type);
      return;
    }
    for (RecordComponent part : type.getRecordComponents()) {
      register(
          name + "." + DataObjectPropertyName.toDashedForm(part.getName()),
          ResolvableType.forType(part.getGenericType())
              .asCollection()
              .getGeneric()
              .resolve(part.getType()));
    }
  }

  Stream<ConfigurationException> errors(List<ConfigurationProperty> settings) {
    return Stream.of(unknownNames(settings), textsForMaps(settings), bareDurations())
        .flatMap(some -> some);
  }

  private Stream<ConfigurationException> unknownNames(List<ConfigurationProperty> settings) {
    Map<String, String> firstUses = new LinkedHashMap<>();
    settings.stream()
        .filter(setting -> ROOT.isAncestorOf(setting.getName()))
        .filter(setting -> !isEmptySection(setting))
        .map(setting -> RawSettings.text(setting.getName()))
        .forEach(written -> firstUses.putIfAbsent(withoutIndexes(written), written));
    return firstUses.entrySet().stream()
        .filter(use -> !isMapEntry(use.getKey()))
        .filter(use -> Spelling.find(use.getKey(), known.keySet()).isEmpty())
        .map(
            use ->
                Spelling.unknown("setting", use.getKey(), known.keySet())
                    .at(use.getKey().equals(use.getValue()) ? "Settings" : use.getValue()));
  }

  private static String withoutIndexes(String name) {
    return LIST_INDEX.matcher(name).replaceAll("");
  }

  private Stream<ConfigurationException> textsForMaps(List<ConfigurationProperty> settings) {
    Set<String> maps =
        known.keySet().stream()
            .filter(name -> known.get(name) == Map.class)
            .map(Spelling::relaxed)
            .collect(toSet());
    return settings.stream()
        .filter(setting -> ROOT.isAncestorOf(setting.getName()))
        .filter(setting -> !setting.getValue().toString().isEmpty())
        .map(setting -> RawSettings.text(setting.getName()))
        .filter(written -> maps.contains(Spelling.relaxed(withoutIndexes(written))))
        .map(new ConfigurationException("needs names with values, such as {org: acme}.")::at);
  }

  /** Users choose the names in a map, such as an API key's claims. */
  private boolean isMapEntry(String name) {
    return known.entrySet().stream()
        .filter(setting -> setting.getValue() == Map.class)
        .anyMatch(
            map ->
                Spelling.relaxed(name)
                    .matches(Pattern.quote(Spelling.relaxed(map.getKey())) + "[.\\[].+"));
  }

  /** What is left of a section when all its lines are commented out. */
  private boolean isEmptySection(ConfigurationProperty setting) {
    return setting.getValue().toString().isEmpty()
        && known.keySet().stream()
            .map(ConfigurationPropertyName::of)
            .anyMatch(setting.getName()::isAncestorOf);
  }

  private Stream<ConfigurationException> bareDurations() {
    Binder binder = Binder.get(environment);
    return known.keySet().stream()
        .filter(name -> known.get(name) == Duration.class)
        .filter(name -> binder.bind(name, String.class).orElse("").strip().matches("(?!0$)[\\d.]+"))
        .map(name -> new ConfigurationException("needs a unit, such as ms or s.").at(name));
  }
}
