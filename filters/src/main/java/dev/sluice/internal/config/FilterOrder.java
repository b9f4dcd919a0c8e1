package dev.sluice.internal.config;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.config.RouteOutline.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.route.RouteDefinition;

/** Merges the default filters with a route's own. */
public final class FilterOrder {
  static final String AUTHENTICATE = "Authenticate";

  private final RouteFactories factories;
  private final RouteUris uris;
  private final boolean dedicated;

  FilterOrder(RouteFactories factories, RouteUris uris, boolean dedicated) {
    this.factories = factories;
    this.uris = uris;
    this.dedicated = dedicated;
  }

  /**
   * A route's filters in the order in which the service runs them. Default filters come first,
   * except that those which need the user follow the route's own Authenticate.
   */
  public List<FilterDefinition> filtersOf(RouteDefinition route, List<FilterDefinition> defaults) {
    if (!dedicated) {
      return concat(defaults, route.getFilters());
    }
    List<FilterDefinition> all = inOrder(route, defaults);
    for (SluiceFilterFactory<?> factory : factories.sluiceFilters()) {
      all = factory.complete(all, requireNonNullElse(route.getId(), ""));
    }
    return all;
  }

  private List<FilterDefinition> inOrder(RouteDefinition route, List<FilterDefinition> defaults) {
    List<FilterDefinition> own = route.getFilters();
    int authenticate = indexOfAuthenticate(own);
    if (authenticate < 0 || indexOfAuthenticate(defaults) >= 0) {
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
    Step step = factories.stepOf(filter, route);
    List<Step> later = List.of(new Step(AUTHENTICATE, AUTHENTICATE));
    try {
      factories.checkStep(
          step,
          new RouteOutline(uris.of(route), RouteOutline.variablesOf(route), List.of(), later));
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

  /**
   * In a library, Gateway merges the lists. It numbers both from 1, so a route's filter j overtakes
   * every default after j.
   */
  void checkInterleaving(List<FilterDefinition> defaults, List<FilterDefinition> own) {
    for (int i = 1; i < defaults.size(); i++) {
      for (FilterDefinition overtaking : own.subList(0, Math.min(i, own.size()))) {
        if (factories.isSluiceFilter(overtaking) || factories.isSluiceFilter(defaults.get(i))) {
          throw new ConfigurationException(
              "Gateway would run its %s before the default filter %s. Move the default filters into the routes, or keep only one."
                  .formatted(overtaking.getName(), defaults.get(i).getName()));
        }
      }
    }
  }
}
