package dev.sluice.internal.admin;

import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.config.SluiceFilterFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.route.Route;

/** Sluice's filters on the live routes, as each capability describes its own. */
public final class RouteCatalog {
  /** {@code kind} is such as {@code RateLimit}. A filter that takes no name has no view. */
  public record Filter(String routeId, String kind, @Nullable FilterView view) {
    /** What its refusals are recorded under. */
    public String name() {
      return view == null ? routeId : view.name();
    }
  }

  private record Described(List<Route> routes, List<Filter> filters) {}

  private final LiveRoutes routes;
  private final Supplier<List<AdminResource>> resources;
  private volatile Described described = new Described(List.of(), List.of());

  public RouteCatalog(LiveRoutes routes, Supplier<List<AdminResource>> resources) {
    this.routes = routes;
    this.resources = resources;
  }

  /** They are described once for each build of the routes, which makes a new list. */
  @SuppressWarnings("ReferenceEquality")
  public List<Filter> filters() {
    List<Route> live = routes.all();
    Described known = described;
    if (known.routes != live) {
      List<AdminResource> describers = resources.get();
      known =
          new Described(
              live, live.stream().flatMap(route -> filtersOn(route, describers).stream()).toList());
      described = known;
    }
    return known.filters;
  }

  List<Route> routes() {
    return routes.all();
  }

  private static List<Filter> filtersOn(Route route, List<AdminResource> describers) {
    // Every filter is an Object, so there is one item for each.
    List<Object> settings = SluiceFilterFactory.settingsOn(route, Object.class).toList();
    List<Filter> found = new ArrayList<>();
    for (int i = 0; i < settings.size(); i++) {
      GatewayFilter filter = route.getFilters().get(i);
      Object own = settings.get(i);
      if (SluiceFilterFactory.isOurs(filter)) {
        FilterView view =
            describers.stream()
                .flatMap(each -> each.describe(own).stream())
                .findFirst()
                .orElse(null);
        found.add(new Filter(route.getId(), SluiceFilterFactory.unwrap(filter).toString(), view));
      }
    }
    return found;
  }
}
