package dev.sluice.internal.config;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.OrderedGatewayFilter;
import org.springframework.cloud.gateway.filter.factory.AbstractGatewayFilterFactory;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.http.HttpMethod;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * The base of Sluice's filter factories. Gateway builds a route's filters anew at every refresh, so
 * state belongs in beans, and none of these methods may change it.
 *
 * @param <S> the filter's settings
 */
public abstract class SluiceFilterFactory<S> extends AbstractGatewayFilterFactory<FilterArguments> {
  private final List<String> argumentNames;

  /** The first argument is the one that the shortcut form {@code Name=value} sets. */
  protected SluiceFilterFactory(String... argumentNames) {
    super(FilterArguments.class);
    this.argumentNames = List.of(argumentNames);
  }

  /** Turns arguments into settings, or throws {@link ConfigurationException}. */
  protected abstract S read(Arguments arguments);

  /** Throws {@link ConfigurationException} if the settings do not fit the rest of the route. */
  protected abstract void check(S settings, RouteOutline route);

  /**
   * A check that throws {@link ConfigurationException} for settings that do not fit the filters of
   * all routes.
   */
  protected Consumer<S> checkAgainst(List<RouteOutline.Step> allSteps) {
    return settings -> {};
  }

  /**
   * Why the filter cannot decide for another proxy, from a request's head alone; null if it can.
   */
  protected @Nullable String obstacleToDeciding(S settings) {
    return "it needs the request's body, its response or its end";
  }

  /** A route's filters, with any arguments that those of this kind take from their neighbours. */
  protected List<FilterDefinition> complete(List<FilterDefinition> filters, String routeId) {
    return filters;
  }

  protected abstract GatewayFilter create(S settings, String routeId);

  @Override
  public final GatewayFilter apply(FilterArguments written) {
    String routeId = requireNonNullElse(written.getRouteId(), "");
    return ConfigurationException.within(
        "Route '" + routeId + "', filter " + name(),
        () -> {
          Arguments arguments = new Arguments(written, argumentNames);
          S settings = read(arguments);
          return new SluiceFilter(name(), arguments.asText(), settings, create(settings, routeId));
        });
  }

  final S settings(FilterArguments written) {
    return read(new Arguments(written, argumentNames));
  }

  /** Requests with other methods pass untouched. */
  protected static GatewayFilter onlyFor(Set<HttpMethod> methods, GatewayFilter filter) {
    return (exchange, chain) ->
        methods.contains(exchange.getRequest().getMethod())
            ? filter.filter(exchange, chain)
            : chain.filter(exchange);
  }

  public static boolean isOurs(GatewayFilter filter) {
    return unwrap(filter) instanceof SluiceFilter;
  }

  /** Whether the route has one of Sluice's filters. */
  public static boolean isOn(Route route) {
    for (GatewayFilter filter : route.getFilters()) {
      if (isOurs(filter)) {
        return true;
      }
    }
    return false;
  }

  /** The settings of the route's filters of one kind. */
  public static <T> Stream<T> settingsOn(Route route, Class<T> type) {
    return route.getFilters().stream()
        .map(filter -> unwrap(filter) instanceof SluiceFilter sluice ? sluice.settings : filter)
        .filter(type::isInstance)
        .map(type::cast);
  }

  /** Whether the route has each Sluice filter of the other, with the same arguments. */
  public static boolean hasFiltersOf(Route route, Route other) {
    return filtersOn(other).allMatch(wanted -> filtersOn(route).anyMatch(wanted::isWrittenLike));
  }

  private static Stream<SluiceFilter> filtersOn(Route route) {
    return route.getFilters().stream()
        .map(SluiceFilterFactory::unwrap)
        .filter(SluiceFilter.class::isInstance)
        .map(SluiceFilter.class::cast);
  }

  static Optional<RouteOutline.Step> stepOf(GatewayFilter filter) {
    return filter instanceof SluiceFilter sluice
        ? Optional.of(new RouteOutline.Step(sluice.name, sluice.settings))
        : Optional.empty();
  }

  /** The filter itself, without the order that Gateway may have wrapped it in. */
  public static GatewayFilter unwrap(GatewayFilter filter) {
    return filter instanceof OrderedGatewayFilter ordered ? ordered.getDelegate() : filter;
  }

  private record SluiceFilter(
      String name, Map<String, List<String>> arguments, Object settings, GatewayFilter delegate)
      implements GatewayFilter {
    boolean isWrittenLike(SluiceFilter other) {
      return name.equals(other.name) && arguments.equals(other.arguments);
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
      // A Retry listed earlier runs the chain again even when the client already has our refusal.
      return exchange.getResponse().isCommitted() ? Mono.empty() : delegate.filter(exchange, chain);
    }

    @Override
    public String toString() {
      return name;
    }
  }
}
