package dev.sluice.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.internal.config.RouteOutline.Step;
import dev.sluice.internal.config.SluiceProperties.Mode;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.filter.factory.GatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.RequestRateLimiterGatewayFilterFactory;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.handler.predicate.RoutePredicateFactory;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.StringUtils;

/**
 * Builds each route's predicates and filters once, ahead of Gateway, so that every error is
 * reported with its route and filter.
 */
public final class RouteCheck {
  static final String AUTHENTICATE = "Authenticate";

  private static final URI NO_UPSTREAM = URI.create("no://op");
  private static final Pattern VARIABLE = Pattern.compile("\\{\\*?([\\w-]+)");

  private final Map<String, GatewayFilterFactory<?>> filters = new TreeMap<>();
  private final Map<String, RoutePredicateFactory<?>> predicates = new TreeMap<>();
  private final ConfigurationService binder;
  private final boolean dedicated;
  private final boolean deciding;
  private final DecidingCheck decidingCheck = new DecidingCheck();

  RouteCheck(
      List<GatewayFilterFactory<?>> filters,
      List<RoutePredicateFactory<?>> predicates,
      ConfigurationService binder,
      boolean dedicated,
      Mode mode) {
    filters.forEach(factory -> this.filters.put(factory.name(), factory));
    predicates.forEach(factory -> this.predicates.put(factory.name(), factory));
    this.binder = binder;
    this.dedicated = dedicated;
    this.deciding = mode == Mode.DECIDE;
  }

  /** Throws one {@link ConfigurationException} with a line for each route that has one. */
  public void check(GatewayProperties gateway) {
    List<ConfigurationException> errors = new ArrayList<>();
    Set<String> ids = new HashSet<>();
    Map<String, List<Step>> stepsByRoute = new LinkedHashMap<>();
    for (RouteDefinition route : gateway.getRoutes()) {
      List<FilterDefinition> steps = concat(gateway.getDefaultFilters(), route.getFilters());
      boolean idIsNew = ids.add(route.getId());
      if (!dedicated && steps.stream().noneMatch(this::isSluiceFilter)) {
        continue;
      }
      try {
        require(StringUtils.hasText(route.getId()), "it needs an 'id'.");
        require(idIsNew, "another route has the same id.");

        stepsByRoute.put(requireNonNull(route.getId()), checkRoute(route, gateway));
        if (!dedicated) {
          checkInterleaving(gateway.getDefaultFilters(), route.getFilters());
        }
      } catch (ConfigurationException error) {
        String name = requireNonNullElse(route.getId(), "to " + route.getUri());
        errors.add(error.at("Route '" + name + "'"));
      }
    }
    ConfigurationException.raise(errors);
    if (dedicated) { // A library may have more routes, in Java.
      checkAcrossRoutes(stepsByRoute);
      RouteTargets.checkHostPorts(gateway.getRoutes());
    }
    if (deciding) {
      decidingCheck.warn(
          gateway.getRoutes(), stepsByRoute.values().stream().flatMap(List::stream).toList());
    }
  }

  /** The same for built routes that the configuration does not define, such as those in Java. */
  void checkBuilt(List<Route> routes, GatewayProperties gateway) {
    Set<String> defined = new HashSet<>();
    gateway.getRoutes().forEach(route -> defined.add(route.getId()));
    List<ConfigurationException> errors = new ArrayList<>();
    for (Route route : routes) {
      if (!defined.contains(route.getId()) && SluiceFilterFactory.isOn(route)) {
        try {
          RouteTimeouts.read(route.getMetadata());
          Set<String> variables = variablesIn(Stream.of(route.getPredicate().toString()));
          checkSteps(BuiltRoutes.stepsOf(route), route.getUri(), variables);
        } catch (ConfigurationException error) {
          errors.add(error.at("Route '" + route.getId() + "'"));
        }
      }
    }
    ConfigurationException.raise(errors);
    Map<String, List<Step>> stepsByRoute = new LinkedHashMap<>();
    routes.stream()
        .filter(SluiceFilterFactory::isOn)
        .forEach(route -> stepsByRoute.put(route.getId(), BuiltRoutes.stepsOf(route)));
    checkAcrossRoutes(stepsByRoute);
  }

  @SuppressWarnings("unchecked") // The settings are those that this very factory read.
  private void checkAcrossRoutes(Map<String, List<Step>> stepsByRoute) {
    List<Step> all = stepsByRoute.values().stream().flatMap(List::stream).toList();
    stepsByRoute.forEach(
        (id, steps) -> {
          for (Step step : steps) {
            if (filters.get(step.name()) instanceof SluiceFilterFactory<?> sluice) {
              checkAt(
                  "Route '%s': filter %s".formatted(id, step.name()),
                  () ->
                      ((SluiceFilterFactory<Object>) sluice)
                          .checkAcrossRoutes(step.settings(), all));
            }
          }
        });
  }

  /**
   * A route's filters in the order in which the service runs them. Default filters come first,
   * except that those which need the user follow the route's own Authenticate.
   */
  public List<FilterDefinition> filtersOf(RouteDefinition route, List<FilterDefinition> defaults) {
    List<FilterDefinition> all = inOrder(route, defaults);
    for (GatewayFilterFactory<?> factory : filters.values()) {
      if (dedicated && factory instanceof SluiceFilterFactory<?> sluice) {
        all = sluice.complete(all, requireNonNullElse(route.getId(), ""));
      }
    }
    return all;
  }

  private List<FilterDefinition> inOrder(RouteDefinition route, List<FilterDefinition> defaults) {
    List<FilterDefinition> own = route.getFilters();
    int authenticate = indexOfAuthenticate(own);
    if (!dedicated || authenticate < 0 || indexOfAuthenticate(defaults) >= 0) {
      return concat(defaults, own);
    }
    List<FilterDefinition> early = new ArrayList<>();
    List<FilterDefinition> late = new ArrayList<>();
    defaults.forEach(filter -> (needsUser(filter, route) ? late : early).add(filter));
    List<FilterDefinition> ordered = new ArrayList<>(own);
    ordered.addAll(authenticate + 1, late);
    return concat(early, ordered);
  }

  /** Whether the filter's own check refuses it ahead of Authenticate. */
  private boolean needsUser(FilterDefinition filter, RouteDefinition route) {
    Step step = stepOf(filter, route);
    List<Step> later = List.of(new Step(AUTHENTICATE, AUTHENTICATE));
    try {
      checkStep(step, new RouteOutline(uriOf(route), variablesOf(route), List.of(), later));
      return false;
    } catch (ConfigurationException refused) {
      return true; // Any other error is found again when the whole route is checked.
    }
  }

  private static int indexOfAuthenticate(List<FilterDefinition> filters) {
    return filters.stream().map(FilterDefinition::getName).toList().indexOf(AUTHENTICATE);
  }

  private static List<FilterDefinition> concat(
      List<FilterDefinition> first, List<FilterDefinition> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  /** A deciding gateway's routes need none, but Gateway cannot build a route without one. */
  public URI uriOf(RouteDefinition route) {
    URI uri = route.getUri();
    if (uri == null) {
      require(
          deciding,
          "it needs a 'uri'."
              + (dedicated ? " To decide for another proxy, set sluice.mode: decide." : ""));
      return NO_UPSTREAM;
    }
    require(
        uri.getScheme() != null && !uri.getSchemeSpecificPart().matches("\\d+(/.*)?"),
        "the uri '" + uri + "' needs a scheme, such as http://.");
    return uri;
  }

  private List<Step> checkRoute(RouteDefinition route, GatewayProperties gateway) {
    URI uri = uriOf(route);
    if (dedicated) {
      checkAt("uri", () -> RouteTargets.checkUri(uri, route, gateway.getRoutes()));
    }
    if (route.getUri() != null) {
      atLocation("uri", () -> Route.async(route));
    }
    RouteTimeouts.read(route.getMetadata());
    for (PredicateDefinition predicate : route.getPredicates()) {
      RoutePredicateFactory<?> factory = find("predicate", predicate.getName(), predicates);
      atLocation("predicate " + factory.name(), () -> build(factory, predicate));
    }
    List<Step> steps =
        filtersOf(route, gateway.getDefaultFilters()).stream()
            .map(filter -> stepOf(filter, route))
            .toList();
    if (deciding) {
      steps.forEach(
          step -> DecidingCheck.checkFilter(find("filter", step.name(), filters), step.settings()));
    }
    checkSteps(steps, uri, variablesOf(route));
    if (dedicated) {
      for (Step step : steps) {
        checkAt(
            "filter " + step.name(), () -> RouteTargets.checkFallback(step, gateway.getRoutes()));
      }
    }
    return steps;
  }

  private Step stepOf(FilterDefinition filter, RouteDefinition route) {
    GatewayFilterFactory<?> factory = find("filter", filter.getName(), filters);
    return atLocation("filter " + factory.name(), () -> build(factory, filter, route));
  }

  private void checkSteps(List<Step> steps, URI uri, Set<String> variables) {
    for (int i = 0; i < steps.size(); i++) {
      checkStep(
          steps.get(i),
          new RouteOutline(
              uri, variables, steps.subList(0, i), steps.subList(i + 1, steps.size())));
    }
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
  private void checkStep(Step step, RouteOutline route) {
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

  /** Gateway numbers both lists from 1, so a route's filter j overtakes every default after j. */
  private void checkInterleaving(List<FilterDefinition> defaults, List<FilterDefinition> own) {
    for (int i = 1; i < defaults.size(); i++) {
      for (FilterDefinition overtaking : own.subList(0, Math.min(i, own.size()))) {
        require(
            !isSluiceFilter(overtaking) && !isSluiceFilter(defaults.get(i)),
            "Gateway would run its %s before the default filter %s. Move the default filters into the routes, or keep only one."
                .formatted(overtaking.getName(), defaults.get(i).getName()));
      }
    }
  }

  private boolean isSluiceFilter(FilterDefinition filter) {
    return filters.get(String.valueOf(filter.getName())) instanceof SluiceFilterFactory;
  }

  private static Set<String> variablesOf(RouteDefinition route) {
    return variablesIn(
        route.getPredicates().stream().flatMap(predicate -> predicate.getArgs().values().stream()));
  }

  private static Set<String> variablesIn(Stream<String> patterns) {
    return patterns
        .flatMap(pattern -> VARIABLE.matcher(pattern).results())
        .map(variable -> variable.group(1))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static <F> F find(String kind, @Nullable String name, Map<String, F> factories) {
    F factory = factories.get(requireNonNullElse(name, ""));
    if (factory == null) {
      throw Spelling.unknown(kind, requireNonNullElse(name, ""), factories.keySet());
    }
    return factory;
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

  private void checkAt(String location, Runnable check) {
    atLocation(
        location,
        () -> {
          check.run();
          return location;
        });
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new ConfigurationException(message);
    }
  }
}
