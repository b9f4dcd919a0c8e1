package dev.sluice.gateway;

import dev.sluice.internal.settings.PlanNames;
import dev.sluice.internal.settings.RawSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.boot.context.config.ConfigDataEnvironmentUpdateListener;
import org.springframework.boot.context.config.ConfigDataLocation;
import org.springframework.boot.context.config.ConfigDataResource;
import org.springframework.boot.context.config.StandardConfigDataResource;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.Resource;

/**
 * The configuration as a start would read it now.
 *
 * @param files those that gave settings
 */
record ConfigFiles(ConfigurableEnvironment environment, Set<Path> files) {
  /**
   * Reads the files afresh, under the command line and variables of the running environment. This
   * blocks.
   */
  static ConfigFiles read(ConfigurableEnvironment running) {
    ConfigurableEnvironment fresh = new AbstractEnvironment() {};
    running.getPropertySources().stream()
        .filter(
            source ->
                !RawSettings.isFile(source)
                    && !ConfigurationPropertySources.isAttachedConfigurationPropertySource(source))
        .forEach(fresh.getPropertySources()::addLast);
    ConfigFiles read = new ConfigFiles(fresh, new HashSet<>());
    ConfigDataEnvironmentPostProcessor.applyTo(
        fresh,
        null,
        null,
        List.of(),
        new ConfigDataEnvironmentUpdateListener() {
          @Override
          public void onPropertySourceAdded(
              PropertySource<?> source,
              @Nullable ConfigDataLocation location,
              @Nullable ConfigDataResource resource) {
            if (resource instanceof StandardConfigDataResource file) {
              read.note(file.getResource());
            }
          }
        });
    PlanNames.encodeIn(fresh);
    RegexGroups.escapeIn(fresh);
    ConfigurationPropertySources.attach(fresh);
    return read;
  }

  private void note(Resource resource) {
    try {
      if (resource.isFile()) {
        files.add(resource.getFile().toPath().toAbsolutePath().normalize());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The settings that an environment has from files, with long lists left folded. Of two files, the
   * one that wins.
   */
  static Map<String, String> writtenIn(ConfigurableEnvironment environment) {
    Map<String, String> written = new HashMap<>();
    for (MapPropertySource file : filesOf(environment)) {
      for (String name : file.getPropertyNames()) {
        written.putIfAbsent(name, String.valueOf(file.getProperty(name)));
      }
    }
    return written;
  }

  /** Whether the files give just the settings that they gave to the other environment. */
  boolean agreeWith(ConfigurableEnvironment other) {
    return contentsOf(environment).equals(contentsOf(other));
  }

  private static List<Map<String, Object>> contentsOf(ConfigurableEnvironment environment) {
    return filesOf(environment).stream().map(MapPropertySource::getSource).toList();
  }

  private static List<MapPropertySource> filesOf(ConfigurableEnvironment environment) {
    return environment.getPropertySources().stream()
        .filter(RawSettings::isFile)
        .map(MapPropertySource.class::cast)
        .toList();
  }

  List<String> imports() {
    return Binder.get(environment)
        .bind("spring.config.import", Bindable.listOf(String.class))
        .orElse(List.of());
  }

  <T> T bind(String prefix, Class<T> type) {
    return FoldedListHandler.binderOf(environment).bindOrCreate(prefix, type);
  }
}
