package dev.sluice.internal.admin;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import dev.sluice.internal.admin.RouteCatalog.Filter;
import dev.sluice.internal.transport.Endpoint;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteDefinition;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The routes in the admin API. Any argument may be a secret, so it shows only those that are known
 * not to be.
 *
 * @param filtersOf a route's filters with the default ones, in order
 * @param forwards false for a gateway that only decides
 */
record RoutesAdmin(
    RouteCatalog catalog,
    Flux<RouteDefinition> definitions,
    Function<RouteDefinition, List<FilterDefinition>> filtersOf,
    boolean forwards)
    implements AdminResource {

  private static final Set<String> SHOWN_WHOLE =
      Set.of(
          "Path",
          "Host",
          "Method",
          "After",
          "Before",
          "Between",
          "RemoteAddr",
          "XForwardedRemoteAddr",
          "Weight");

  /** Of these, the name is shown and the expected value is not. */
  private static final Set<String> SHOWN_BY_NAME = Set.of("Header", "Query", "Cookie");

  private static final Set<String> NAME_ARGUMENTS = Set.of("_genkey_0", "header", "param", "name");

  record FilterRow(
      String filter,
      @Nullable String name,
      @Nullable String key,
      @Nullable Integer max,
      FilterView.@Nullable RateLimit rateLimit,
      boolean conditional) {
    static FilterRow of(String kind, @Nullable FilterView view) {
      return view == null
          ? new FilterRow(kind, null, null, null, null, false)
          : new FilterRow(
              kind, view.name(), view.key(), view.max(), view.rateLimit(), view.conditional());
    }
  }

  record RouteRow(
      String id, @Nullable String upstream, List<String> predicates, List<FilterRow> filters) {}

  record NameRow(String name, Set<String> filters) {}

  record Listing(List<RouteRow> routes, List<NameRow> names) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of("GET routes", request -> list());
  }

  private Mono<Listing> list() {
    return definitions
        .collectMap(definition -> String.valueOf(definition.getId()))
        .map(
            byId -> {
              List<Filter> ours = catalog.filters();
              Map<String, List<Filter>> byRoute =
                  ours.stream().collect(groupingBy(Filter::routeId));
              return new Listing(
                  catalog.routes().stream()
                      .map(
                          route ->
                              rowOf(
                                  route,
                                  byId.get(route.getId()),
                                  byRoute.getOrDefault(route.getId(), List.of())))
                      .toList(),
                  namesOf(ours));
            });
  }

  private static List<NameRow> namesOf(List<Filter> filters) {
    Map<String, Set<String>> kinds =
        filters.stream()
            .collect(
                groupingBy(
                    Filter::name, TreeMap::new, mapping(Filter::kind, toCollection(TreeSet::new))));
    return kinds.entrySet().stream()
        .map(each -> new NameRow(each.getKey(), each.getValue()))
        .toList();
  }

  /** A route that is written in Java has no definition, so only Sluice's filters are known. */
  private RouteRow rowOf(Route route, @Nullable RouteDefinition definition, List<Filter> ours) {
    List<String> kinds =
        definition == null
            ? ours.stream().map(Filter::kind).toList()
            : filtersOf.apply(definition).stream()
                .map(each -> requireNonNull(each.getName()))
                .toList();
    List<Filter> unlisted = new ArrayList<>(ours);
    return new RouteRow(
        route.getId(),
        forwards ? upstreamOf(route.getUri()) : null,
        definition == null
            ? List.of()
            : definition.getPredicates().stream().map(RoutesAdmin::textOf).toList(),
        kinds.stream().map(kind -> FilterRow.of(kind, takeFirst(kind, unlisted))).toList());
  }

  private static @Nullable FilterView takeFirst(String kind, List<Filter> filters) {
    for (int i = 0; i < filters.size(); i++) {
      if (filters.get(i).kind().equals(kind)) {
        return filters.remove(i).view();
      }
    }
    return null;
  }

  static String textOf(PredicateDefinition predicate) {
    String kind = requireNonNull(predicate.getName());
    String shown =
        predicate.getArgs().entrySet().stream()
            .filter(argument -> isShown(kind, argument.getKey()))
            .map(Map.Entry::getValue)
            .collect(joining(", "));
    return shown.isEmpty() ? kind : kind + "=" + shown;
  }

  private static boolean isShown(String predicate, String argument) {
    return SHOWN_BY_NAME.contains(predicate)
        ? NAME_ARGUMENTS.contains(argument)
        : SHOWN_WHOLE.contains(predicate) && !argument.startsWith("match"); // matchTrailingSlash
  }

  /** Leaves out the user, password, path and query. */
  static @Nullable String upstreamOf(URI uri) {
    if ("no".equals(uri.getScheme())) {
      return null;
    }
    if ("lb".equals(uri.getScheme()) && uri.isOpaque()) {
      return "lb:" + upstreamOf(URI.create(uri.getRawSchemeSpecificPart()));
    }
    if (uri.getHost() == null) {
      return uri.getScheme() + ":";
    }
    return uri.getScheme()
        + "://"
        + Endpoint.unescapeHost(uri.getHost())
        + (uri.getPort() < 0 ? "" : ":" + uri.getPort());
  }
}
