package dev.sluice.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.settings.PlaceholderCheck;
import dev.sluice.internal.settings.RawSettings;
import dev.sluice.internal.settings.RouteShapeCheck;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.cloud.gateway.support.NameUtils;
import org.springframework.core.env.ConfigurableEnvironment;

/** Checks the settings as they were written, before any bean binds them. */
public final class SettingsCheck implements BeanFactoryPostProcessor {
  SettingsCheck() {}

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    ConfigurableEnvironment environment = beans.getBean(ConfigurableEnvironment.class);
    boolean dedicated = beans.getBeanNamesForType(DedicatedGateway.class, true, false).length > 0;
    check(environment, dedicated ? setting -> true : namesSluiceFilter(beans));
  }

  /** Throws {@link ConfigurationException}. Only routes with a relevant setting are checked. */
  public static void check(ConfigurableEnvironment environment, Predicate<String> isRelevant) {
    ConfigurationException.raise(new PlaceholderCheck(environment, isRelevant).errors().toList());
    List<ConfigurationProperty> settings = RawSettings.in(environment);
    ConfigurationException.raise(
        Stream.concat(
                new SluiceSettingsCheck(environment).errors(settings),
                new RouteShapeCheck(environment, isRelevant).errors(settings))
            .toList());
  }

  private static Predicate<String> namesSluiceFilter(ConfigurableListableBeanFactory beans) {
    String names =
        Arrays.stream(beans.getBeanNamesForType(SluiceFilterFactory.class, true, false))
            .map(bean -> requireNonNull(beans.getType(bean, false)))
            .map(
                type ->
                    NameUtils.normalizeFilterFactoryName(
                        type.asSubclass(SluiceFilterFactory.class)))
            .collect(joining("|"));
    return Pattern.compile("^spring\\.cloud\\.gateway\\.[^=]*[.=](" + names + ")(=|$)")
        .asPredicate();
  }
}
