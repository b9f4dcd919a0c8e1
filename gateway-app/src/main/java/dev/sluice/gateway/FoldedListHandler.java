package dev.sluice.gateway;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.settings.FoldedFile;
import dev.sluice.internal.settings.FoldedList;
import dev.sluice.internal.settings.RawSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.env.OriginTrackedMapPropertySource;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;

/**
 * Fills a list that Boot has bound as empty because it comes from a {@link FoldedFile}. Each entry
 * is bound from a source that has only its own settings, so its cost does not grow with the file.
 */
final class FoldedListHandler extends AbstractBindHandler {
  /** Adds the handler to every binding of a {@code @ConfigurationProperties} bean. */
  static final class Installer
      implements ApplicationContextInitializer<ConfigurableApplicationContext> {
    @Override
    public void initialize(ConfigurableApplicationContext context) {
      ConfigurationPropertiesBindHandlerAdvisor advisor =
          handler -> new FoldedListHandler(handler, context.getEnvironment());
      context.getBeanFactory().registerSingleton("sluiceFoldedListAdvisor", advisor);
    }
  }

  private final PlaceholdersResolver placeholders;

  /** One binder serves all entries in turn, because it caches what it learns about their type. */
  private final Binder entryBinder;

  private final List<ConfigurationPropertySource> currentEntry = new ArrayList<>();

  private FoldedListHandler(BindHandler parent, Environment environment) {
    super(parent);
    this.placeholders = new PropertySourcesPlaceholdersResolver(environment);
    this.entryBinder = new Binder(currentEntry, placeholders);
  }

  /** Like {@link Binder#get}, for settings that may have a folded list. It serves one thread. */
  static Binder binderOf(Environment environment) {
    return Binder.get(environment, new FoldedListHandler(BindHandler.DEFAULT, environment));
  }

  @Override
  public @Nullable Object onSuccess(
      ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
    FoldedList list = foldedList(name, context.getConfigurationProperty());
    return super.onSuccess(name, target, context, list == null ? result : bind(name, target, list));
  }

  private static @Nullable FoldedList foldedList(
      ConfigurationPropertyName name, @Nullable ConfigurationProperty lastRead) {
    if (lastRead == null || !lastRead.getName().equals(name)) {
      return null;
    }
    ConfigurationPropertySource source = lastRead.getSource();
    return source != null && source.getUnderlyingSource() instanceof FoldedFile file
        ? file.list(name)
        : null;
  }

  private List<Object> bind(ConfigurationPropertyName name, Bindable<?> target, FoldedList list) {
    Bindable<Object> element = Bindable.of(target.getType().asCollection().getGeneric());
    Class<?> type = element.getType().toClass();
    List<Object> entries = new ArrayList<>(list.size());
    for (int i = 0; i < list.size(); i++) {
      Map<String, Object> settings = list.entry(i);
      Object plain = PlainEntries.read(type, settings, placeholders);
      entries.add(plain != null ? plain : bindEntry(name.append("[" + i + "]"), element, settings));
    }
    return entries;
  }

  private Object bindEntry(
      ConfigurationPropertyName name, Bindable<Object> type, Map<String, Object> settings) {
    var entry = new OriginTrackedMapPropertySource(name.toString(), settings, true);
    currentEntry.clear();
    currentEntry.add(requireNonNull(ConfigurationPropertySource.from(entry)));
    return entryBinder.bind(name, type).orElseThrow(() -> unbound(settings));
  }

  private static RuntimeException unbound(Map<String, Object> settings) {
    Set<ConfigurationProperty> unbound = new TreeSet<>();
    settings.forEach((name, value) -> unbound.add(RawSettings.parse(name, value)));
    return new UnboundConfigurationPropertiesException(unbound);
  }
}
