package dev.sluice.internal.config;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.internal.config.RouteOutline.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.filter.factory.GatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.RequestRateLimiterGatewayFilterFactory;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.handler.predicate.RoutePredicateFactory;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.core.NestedExceptionUtils;

/** Builds and checks single predicates and filters, and names the one at fault in each error. */
final class RouteFactories {
  private final Map<String, GatewayFilterFactory<?>> filters = new TreeMap<>();
  private final Map<String, RoutePredicateFactory<?>> predicates = new TreeMap<>();
  private final List<SluiceFilterFactory<?>> sluiceFilters = new ArrayList<>();
  private final ConfigurationService binder;
  private final boolean dedicated;

  RouteFactories(
      List<GatewayFilterFactory<?>> filters,
      List<RoutePredicateFactory<?>> predicates,
      ConfigurationService binder,
      boolean dedicated) {
    filters.forEach(factory -> this.filters.put(factory.name(), factory));
    predicates.forEach(factory -> this.predicates.put(factory.name(), factory));
    for (GatewayFilterFactory<?> factory : this.filters.values()) {
      if (factory instanceof SluiceFilterFactory<?> sluice) {
        sluiceFilters.add(sluice);
      }
    }
    this.binder = binder;
    this.dedicated = dedicated;
  }

  List<SluiceFilterFactory<?>> sluiceFilters() {
    return sluiceFilters;
  }

  boolean isSluiceFilter(FilterDefinition filter) {
    return filters.get(String.valueOf(filter.getName())) instanceof SluiceFilterFactory;
  }

  GatewayFilterFactory<?> filterNamed(@Nullable String name) {
    return find("filter", name, filters);
  }

  private static <F> F find(String kind, @Nullable String name, Map<String, F> factories) {
    F factory = factories.get(requireNonNullElse(name, ""));
    if (factory == null) {
      throw Spelling.unknown(kind, requireNonNullElse(name, ""), factories.keySet());
    }
    return factory;
  }

  void checkPredicate(PredicateDefinition predicate) {
    RoutePredicateFactory<?> factory = find("predicate", predicate.getName(), predicates);
    atLocation("predicate " + factory.name(), () -> build(factory, predicate));
  }

  Step stepOf(FilterDefinition filter, RouteDefinition route) {
    GatewayFilterFactory<?> factory = filterNamed(filter.getName());
    return atLocation("filter " + factory.name(), () -> build(factory, filter, route));
  }

  private <C> Object build(RoutePredicateFactory<C> factory, PredicateDefinition predicate) {
    if (dedicated) {
      BuiltInArgumentsCheck.check(factory, predicate.getArgs().keySet());
    }
    return factory.applyAsync(
        binder.with(factory).name(factory.name()).properties(predicate.getArgs()).bind());
  }

  private <C> Step build(
      GatewayFilterFactory<C> factory, FilterDefinition filter, RouteDefinition route) {
    C bound = binder.with(factory).name(factory.name()).properties(filter.getArgs()).bind();
    if (factory instanceof SluiceFilterFactory<?> sluice
        && bound instanceof FilterArguments written) {
      written.setRouteId(route.getId());
      return new Step(factory.name(), sluice.settings(written));
    }
    if (dedicated) {
      BuiltInArgumentsCheck.check(factory, filter.getArgs().keySet());
      StockLimiterCheck.checkRates(filter.getArgs(), binder);
      factory.apply(route.getId(), bound);
    }
    return new Step(factory.name(), bound);
  }

  @SuppressWarnings("unchecked") // The settings are those that this very factory read.
  void checkStep(Step step, RouteOutline route) {
    GatewayFilterFactory<?> factory = filters.get(step.name());
    try {
      if (factory instanceof SluiceFilterFactory<?> sluice) {
        ((SluiceFilterFactory<Object>) sluice).check(step.settings(), route);
      } else if (dedicated && factory instanceof RequestRateLimiterGatewayFilterFactory stock) {
        new StockLimiterCheck(stock).check(step, route);
      }
    } catch (ConfigurationException error) {
      throw error.at("filter " + step.name());
    }
  }

  /** Checks each of Sluice's filters against the filters of all routes. */
  @SuppressWarnings("unchecked") // The settings are those that this very factory read.
  void checkAcrossRoutes(Map<String, List<Step>> stepsByRoute) {
    List<Step> all = stepsByRoute.values().stream().flatMap(List::stream).toList();
    Map<String, Consumer<Object>> checks = new HashMap<>();
    for (SluiceFilterFactory<?> factory : sluiceFilters) {
      checks.put(factory.name(), ((SluiceFilterFactory<Object>) factory).checkAgainst(all));
    }
    stepsByRoute.forEach(
        (id, steps) -> {
          for (Step step : steps) {
            Consumer<Object> check = checks.get(step.name());
            if (check != null) {
              checkAt(
                  "Route '" + id + "': filter " + step.name(), () -> check.accept(step.settings()));
            }
          }
        });
  }

  /** Whatever goes wrong while a factory reads its arguments is a configuration error. */
  private <T> T atLocation(String location, Supplier<T> building) {
    try {
      return building.get();
    } catch (RuntimeException e) {
      Throwable root = NestedExceptionUtils.getMostSpecificCause(e);
      String cause =
          root instanceof NoSuchBeanDefinitionException && dedicated
              ? root.getMessage()
                  + ". The service has none of your beans. In place of a key-resolver, use"
                  + " RateLimit with a 'key'."
              : String.valueOf(root.getMessage());
      String argument =
          e instanceof BindException bind ? ": argument '" + bind.getName() + "'" : "";
      throw new ConfigurationException(cause).at(location + argument);
    }
  }

  void checkAt(String location, Runnable check) {
    atLocation(
        location,
        () -> {
          check.run();
          return location;
        });
  }
}
