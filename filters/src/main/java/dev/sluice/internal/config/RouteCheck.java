package dev.sluice.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.config.RouteOutline.Step;
import dev.sluice.internal.config.SluiceProperties.Mode;
import dev.sluice.internal.settings.MetadataCheck;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.util.StringUtils;

/**
 * Builds each route's predicates and filters once, ahead of Gateway, so that every error is
 * reported with its route and filter.
 */
public final class RouteCheck {
  private static final int MAX_ROUTES_NAMED = 5;

  private final RouteFactories factories;
  private final FilterOrder order;
  private final RouteUris uris;
  private final boolean dedicated;
  private final boolean deciding;
  private final DecidingCheck decidingCheck = new DecidingCheck();

  RouteCheck(
      RouteFactories factories, FilterOrder order, RouteUris uris, boolean dedicated, Mode mode) {
    this.factories = factories;
    this.order = order;
    this.uris = uris;
    this.dedicated = dedicated;
    this.deciding = mode == Mode.DECIDE;
  }

  /** Throws one {@link ConfigurationException} with a line for each route that has one. */
  public void check(GatewayProperties gateway) {
    Map<String, List<String>> routesByError = new LinkedHashMap<>();
    List<FilterDefinition> defaults = gateway.getDefaultFilters();
    if (dedicated) { // Each route would report it.
      factories.checkAt(
          "default-filters",
          () -> defaults.forEach(filter -> factories.filterNamed(filter.getName())));
    }
    RouteTargets targets = new RouteTargets(gateway.getRoutes());
    Set<String> ids = new HashSet<>();
    Map<String, List<Step>> stepsByRoute = new LinkedHashMap<>();
    for (RouteDefinition route : gateway.getRoutes()) {
      boolean idIsNew = ids.add(route.getId());
      if (!dedicated
          && Stream.concat(defaults.stream(), route.getFilters().stream())
              .noneMatch(factories::isSluiceFilter)) {
        continue;
      }
      try {
        require(StringUtils.hasText(route.getId()), "it needs an 'id'.");
        require(idIsNew, "another route has the same id.");

        stepsByRoute.put(requireNonNull(route.getId()), checkRoute(route, defaults, targets));
        if (!dedicated) {
          order.checkInterleaving(defaults, route.getFilters());
        }
      } catch (ConfigurationException error) {
        routesByError
            .computeIfAbsent(String.valueOf(error.getMessage()), same -> new ArrayList<>())
            .add(requireNonNullElse(route.getId(), "to " + route.getUri()));
      }
    }
    ConfigurationException.raise(
        routesByError.entrySet().stream()
            .flatMap(error -> located(error.getKey(), error.getValue()))
            .toList());
    if (dedicated) { // A library may have more routes, in Java.
      factories.checkAcrossRoutes(stepsByRoute);
      targets.checkHostPorts();
    }
    if (deciding) {
      decidingCheck.warn(
          gateway.getRoutes(), stepsByRoute.values().stream().flatMap(List::stream).toList());
    }
  }

  /** A mistake in a default filter, or under a YAML anchor, may be in thousands of routes. */
  private static Stream<ConfigurationException> located(String message, List<String> routes) {
    Stream<String> locations =
        routes.size() <= MAX_ROUTES_NAMED
            ? routes.stream().map("Route '%s'"::formatted)
            : Stream.of("Route '%s' and %d more".formatted(routes.get(0), routes.size() - 1));
    return locations.map(new ConfigurationException(message)::at);
  }

  /**
   * Like {@link #check}, for built routes that the configuration does not define, such as those in
   * Java.
   */
  void checkBuilt(List<Route> routes, GatewayProperties gateway) {
    Set<String> defined = new HashSet<>();
    gateway.getRoutes().forEach(route -> defined.add(route.getId()));
    List<ConfigurationException> errors = new ArrayList<>();
    for (Route route : routes) {
      if (!defined.contains(route.getId()) && SluiceFilterFactory.isOn(route)) {
        try {
          RouteTimeouts.read(route.getMetadata());
          Set<String> variables =
              RouteOutline.variablesIn(Stream.of(route.getPredicate().toString()));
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
    factories.checkAcrossRoutes(stepsByRoute);
  }

  private List<Step> checkRoute(
      RouteDefinition route, List<FilterDefinition> defaults, RouteTargets targets) {
    URI uri = uris.of(route);
    if (dedicated) {
      factories.checkAt("uri", () -> targets.checkUri(uri, route));
      MetadataCheck.check(route.getMetadata());
    }
    if (route.getUri() != null) {
      factories.checkAt("uri", () -> Route.async(route));
    }
    RouteTimeouts.read(route.getMetadata());
    route.getPredicates().forEach(factories::checkPredicate);
    List<Step> steps =
        order.filtersOf(route, defaults).stream()
            .map(filter -> factories.stepOf(filter, route))
            .toList();
    if (deciding) {
      steps.forEach(
          step -> DecidingCheck.checkFilter(factories.filterNamed(step.name()), step.settings()));
    }
    checkSteps(steps, uri, RouteOutline.variablesOf(route));
    if (dedicated) {
      for (Step step : steps) {
        factories.checkAt("filter " + step.name(), () -> targets.checkFallback(step));
      }
    }
    return steps;
  }

  private void checkSteps(List<Step> steps, URI uri, Set<String> variables) {
    for (int i = 0; i < steps.size(); i++) {
      factories.checkStep(
          steps.get(i),
          new RouteOutline(
              uri, variables, steps.subList(0, i), steps.subList(i + 1, steps.size())));
    }
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new ConfigurationException(message);
    }
  }
}
