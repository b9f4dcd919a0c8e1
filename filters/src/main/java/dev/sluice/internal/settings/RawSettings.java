package dev.sluice.internal.settings;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.beans.PropertyDescriptor;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.env.OriginTrackedMapPropertySource;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginTrackedValue;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** The settings that somebody typed: all but environment variables, which platforms add freely. */
public final class RawSettings {
  private RawSettings() {}

  /** Replaces each source of settings that {@code rewriter} changes. It keeps their origins. */
  public static void rewrite(
      ConfigurableEnvironment environment, UnaryOperator<Map<String, Object>> rewriter) {
    for (PropertySource<?> source : environment.getPropertySources()) {
      Map<String, Object> written = contentOf(source);
      Map<String, Object> rewritten = rewriter.apply(written);
      if (!rewritten.equals(written)) {
        environment.getPropertySources().replace(source.getName(), copyOf(source, rewritten));
      }
    }
  }

  private static PropertySource<?> copyOf(PropertySource<?> source, Map<String, Object> content) {
    String name = source.getName();
    if (source instanceof FoldedFile) {
      return new FoldedFile(name, content);
    }
    return isFile(source)
        ? new OriginTrackedMapPropertySource(name, content, true)
        : new MapPropertySource(name, content);
  }

  /** Whether the source is a configuration file, or one document of it. */
  public static boolean isFile(PropertySource<?> source) {
    return source instanceof FoldedFile || source instanceof OriginTrackedMapPropertySource;
  }

  private static Map<String, Object> contentOf(PropertySource<?> source) {
    if (source instanceof MapPropertySource file && isFile(file)) {
      return file.getSource();
    }
    Map<String, Object> content = new LinkedHashMap<>();
    if (source instanceof EnumerablePropertySource<?> listed
        && !(source instanceof SystemEnvironmentPropertySource)) {
      for (String name : listed.getPropertyNames()) {
        content.put(name, requireNonNullElse(listed.getProperty(name), ""));
      }
    }
    return content;
  }

  /**
   * The settings whose names are to be checked. Of those in a list under {@code sluice} whose names
   * differ only in the index, the first stands for all.
   */
  public static List<ConfigurationProperty> in(ConfigurableEnvironment environment) {
    Set<String> seen = new HashSet<>();
    return environment.getPropertySources().stream()
        .flatMap(
            source ->
                in(source, (name, value) -> !isInSluiceList(name) || seen.add(withoutIndex(name))))
        .toList();
  }

  private static boolean isInSluiceList(String name) {
    return name.startsWith("sluice.") && name.contains("[");
  }

  private static String withoutIndex(String name) {
    return name.substring(0, name.indexOf('[')) + name.substring(name.indexOf(']') + 1);
  }

  /** The settings with a {@code ${...}} in their value, environment variables included. */
  static Stream<ConfigurationProperty> withPlaceholders(ConfigurableEnvironment environment) {
    return environment.getPropertySources().stream()
        .flatMap(
            source ->
                source instanceof SystemEnvironmentPropertySource
                    ? variablesIn(source).filter(variable -> hasPlaceholder(variable.getValue()))
                    : in(source, (name, value) -> hasPlaceholder(value)));
  }

  public static boolean hasPlaceholder(Object value) {
    return value.toString().contains("${");
  }

  /** Parsing a name costs more than any check, so {@code wanted} selects by the text. */
  private static Stream<ConfigurationProperty> in(
      PropertySource<?> source, BiPredicate<String, Object> wanted) {
    return contentOf(source).entrySet().stream()
        .filter(setting -> wanted.test(setting.getKey(), setting.getValue()))
        .map(setting -> parse(setting.getKey(), setting.getValue()))
        .filter(setting -> !setting.getName().isEmpty());
  }

  private static Stream<ConfigurationProperty> variablesIn(PropertySource<?> source) {
    return ConfigurationPropertySource.from(source)
            instanceof IterableConfigurationPropertySource variables
        ? variables.stream().map(variables::getConfigurationProperty).filter(Objects::nonNull)
        : Stream.empty();
  }

  /** One setting of a file as Boot's binder sees it. */
  public static ConfigurationProperty parse(String name, Object value) {
    return new ConfigurationProperty(
        ConfigurationPropertyName.adapt(name, '.'), withoutOrigin(value), Origin.from(value));
  }

  public static Object withoutOrigin(Object value) {
    return value instanceof OriginTrackedValue tracked ? tracked.getValue() : value;
  }

  static String element(ConfigurationPropertyName name, int index) {
    return name.getElement(index, Form.ORIGINAL);
  }

  /** The name as it was written, with its letter case. */
  public static String text(ConfigurationPropertyName name) {
    return IntStream.range(0, name.getNumberOfElements())
        .mapToObj(i -> name.isNumericIndex(i) ? "[" + element(name, i) + "]" : element(name, i))
        .collect(joining("."))
        .replace(".[", "[");
  }

  /** The dashed names of a record's components or a bean's properties. */
  public static List<String> namesOf(Class<?> type) {
    Stream<String> names =
        type.isRecord()
            ? Arrays.stream(type.getRecordComponents()).map(RecordComponent::getName)
            : Arrays.stream(BeanUtils.getPropertyDescriptors(type))
                .map(PropertyDescriptor::getName)
                .filter(name -> !name.equals("class"));
    return names.map(DataObjectPropertyName::toDashedForm).toList();
  }
}
