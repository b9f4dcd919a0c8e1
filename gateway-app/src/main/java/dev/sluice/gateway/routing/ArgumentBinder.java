package dev.sluice.gateway.routing;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.internal.config.FilterArguments;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.cloud.gateway.handler.predicate.PathRoutePredicateFactory;
import org.springframework.cloud.gateway.support.Configurable;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.cloud.gateway.support.HasRouteId;
import org.springframework.cloud.gateway.support.ShortcutConfigurable;
import org.springframework.context.annotation.Primary;
import org.springframework.core.convert.ConversionService;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.validation.Validator;

/**
 * Binds the arguments of a filter or predicate once. Gateway's own service would bind them for the
 * check, for the build, for each route that shares them and at each reload, and look up two beans
 * every time.
 */
@Component
@Primary
final class ArgumentBinder extends ConfigurationService {
  private static final int MAX_CACHED_ARGUMENTS = 100_000;

  /** The arguments are those after expressions have been evaluated. */
  private record Key(Object factory, Map<String, Object> arguments) {}

  private final Cache<Key, Object> configs =
      Caffeine.newBuilder()
          .maximumWeight(MAX_CACHED_ARGUMENTS)
          .<Key, Object>weigher((key, config) -> 1 + key.arguments().size())
          .executor(Runnable::run)
          .build();

  ArgumentBinder(
      BeanFactory beans,
      @Qualifier("webFluxConversionService") ObjectProvider<ConversionService> conversions,
      ObjectProvider<Validator> validator) {
    super(
        beans,
        SingletonSupplier.of(conversions::getObject),
        SingletonSupplier.of(validator::getIfAvailable));
  }

  @Override
  public <T, C extends Configurable<T> & ShortcutConfigurable> ConfigurableBuilder<T, C> with(
      C factory) {
    return new ConfigurableBuilder<T, C>(this, factory) {
      @Override
      protected T doBind() {
        Class<T> type = factory.getConfigClass();
        if (type == PathRoutePredicateFactory.Config.class) {
          List<String> patterns = patternsAlone(normalizedProperties);
          if (patterns != null) {
            return type.cast(new PathRoutePredicateFactory.Config().setPatterns(patterns));
          }
        }
        // A route's id is written into such a config, so routes cannot share it.
        if (HasRouteId.class.isAssignableFrom(type) && type != FilterArguments.class) {
          return super.doBind();
        }
        Object config = configs.get(new Key(factory, normalizedProperties), key -> super.doBind());
        return type.cast(config instanceof FilterArguments arguments ? copyOf(arguments) : config);
      }
    };
  }

  /** Nearly every route has a Path of its own, which the cache cannot spare and needs no binder. */
  private static @Nullable List<String> patternsAlone(Map<String, Object> arguments) {
    return arguments.size() == 1
            && arguments.get("patterns") instanceof List<?> patterns
            && patterns.stream().allMatch(String.class::isInstance)
        ? patterns.stream().map(String.class::cast).toList()
        : null;
  }

  private static FilterArguments copyOf(FilterArguments arguments) {
    FilterArguments copy = new FilterArguments();
    copy.putAll(arguments);
    return copy;
  }
}
