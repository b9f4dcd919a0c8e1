package dev.sluice.internal.settings;

import dev.sluice.core.ConfigurationException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.util.PlaceholderResolutionException;
import org.springframework.util.PropertyPlaceholderHelper;

/**
 * Finds a {@code ${NAME}} that nothing resolves. Boot would bind it as it is written, so that the
 * text {@code ${SLUICE_ADMIN_TOKEN}} became the admin token.
 */
public final class PlaceholderCheck {
  private static final Pattern CHECKED =
      Pattern.compile("(sluice|spring|server|management|resilience4j)\\..*");
  private static final PropertyPlaceholderHelper STRICT =
      new PropertyPlaceholderHelper("${", "}", ":", '\\', false);

  private final ConfigurableEnvironment environment;
  private final Predicate<String> isRelevant;

  /** Looks at {@code sluice.*}, and at other settings, as {@code name=value}, that are relevant. */
  public PlaceholderCheck(ConfigurableEnvironment environment, Predicate<String> isRelevant) {
    this.environment = environment;
    this.isRelevant = isRelevant.or(setting -> setting.startsWith("sluice."));
  }

  public Stream<ConfigurationException> errors() {
    Set<ConfigurationPropertyName> seen = new HashSet<>();
    return RawSettings.withPlaceholders(environment)
        .filter(setting -> CHECKED.matcher(setting.getName().toString()).matches())
        .filter(setting -> !isOverridden(setting) && seen.add(setting.getName()))
        .filter(setting -> isRelevant.test(setting.getName() + "=" + setting.getValue()))
        .flatMap(this::check);
  }

  private boolean isOverridden(ConfigurationProperty setting) {
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      ConfigurationProperty inEffect = source.getConfigurationProperty(setting.getName());
      if (inEffect != null) {
        return !inEffect.getValue().equals(setting.getValue());
      }
    }
    return false;
  }

  private Stream<ConfigurationException> check(ConfigurationProperty setting) {
    String location = RawSettings.text(setting.getName());
    try {
      STRICT.replacePlaceholders(setting.getValue().toString(), this::resolve);
      return Stream.empty();
    } catch (PlaceholderResolutionException unresolved) {
      return Stream.of(
          new ConfigurationException(
                  "${%1$s} has no value. Set the variable, or give a default: ${%1$s:default}."
                      .formatted(unresolved.getPlaceholder()))
              .at(location));
    }
  }

  private @Nullable String resolve(String name) {
    // The value is resolved already, and must not be searched for placeholders again.
    return environment.getProperty(name) == null ? null : "";
  }
}
