package dev.sluice.ratelimit;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.key.KeyTerm;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.usage.CountReader;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.route.Route;

/**
 * {@code ShowUsage}: tells the verified caller what is left of their limits, and spends nothing.
 */
public final class ShowUsageGatewayFilterFactory
    extends SluiceFilterFactory<ShowUsageGatewayFilterFactory.Settings> {

  /** Without {@code names}, it shows every limit that counts by user. */
  record Settings(List<String> names) {
    boolean shows(RateLimitSettings limit) {
      return !limit.shadow()
          && (names.isEmpty()
              ? limit.key().toString().equals("user")
              : names.contains(limit.name()) && isCallersOwn(limit));
    }

    /** With a part that clients can write, a caller could read the counts of others. */
    private static boolean isCallersOwn(RateLimitSettings limit) {
      return limit.key().spec().terms().stream().allMatch(KeyTerm::isVerified);
    }
  }

  private final CountReader counts;
  private final Overrides overrides;
  private final LiveRoutes routes;
  private final FilterSupport support;

  ShowUsageGatewayFilterFactory(
      CountReader counts, Overrides overrides, LiveRoutes routes, FilterSupport support) {
    super("names");
    this.counts = counts;
    this.overrides = overrides;
    this.routes = routes;
    this.support = support;
  }

  @Override
  protected Settings read(Arguments arguments) {
    return new Settings(
        arguments.list("names", text -> Values.items(text).toList()).orElse(List.of()));
  }

  @Override
  protected void check(Settings settings, RouteOutline route) {
    if (!route.after().isEmpty()) {
      throw new ConfigurationException(
          "it answers the request itself, so it must be the route's last filter. Move %s before it."
              .formatted(route.after().get(0).name()));
    }
    if (route.before().stream().noneMatch(step -> step.name().equals("Authenticate"))) {
      throw new ConfigurationException("it answers a verified user. List Authenticate before it.");
    }
  }

  @Override
  protected Consumer<Settings> checkAgainst(List<RouteOutline.Step> allSteps) {
    Map<String, List<RateLimitSettings>> byName =
        allSteps.stream()
            .map(RouteOutline.Step::settings)
            .filter(RateLimitSettings.class::isInstance)
            .map(RateLimitSettings.class::cast)
            .collect(Collectors.groupingBy(RateLimitSettings::name));
    return settings -> checkNames(settings, byName);
  }

  private static void checkNames(Settings settings, Map<String, List<RateLimitSettings>> byName) {
    for (String name : settings.names()) {
      List<RateLimitSettings> named = byName.get(name);
      if (named == null) {
        throw Spelling.unknown("RateLimit name", name, byName.keySet());
      }
      if (named.stream().noneMatch(settings::shows)) {
        throw new ConfigurationException(
            "'%s' has no limit to show. Its key must be 'user' or a claim, and it must not be in shadow."
                .formatted(name));
      }
    }
  }

  @Override
  protected String obstacleToDeciding(Settings settings) {
    return "it answers the client itself, and a proxy would take its 200 as permission to forward";
  }

  @Override
  protected GatewayFilter create(Settings settings, String routeId) {
    return new ShowUsageFilter(
        settings, routes, counts, overrides, support.keys(), support.refusals(routeId, name()));
  }

  static boolean showsUsage(Route route) {
    return settingsOn(route, Settings.class).findAny().isPresent();
  }

  /** A RateLimit filter that lets the requests of a route with ShowUsage pass uncounted. */
  @SuppressWarnings("ReferenceEquality") // A route's equals compares all its parts.
  static GatewayFilter exceptOnItsRoutes(GatewayFilter rateLimit) {
    AtomicReference<@Nullable Route> knownToCount = new AtomicReference<>();
    return (exchange, chain) -> {
      Route route = exchange.getAttribute(GATEWAY_ROUTE_ATTR);
      if (route != null && route != knownToCount.get()) {
        if (showsUsage(route)) {
          return chain.filter(exchange);
        }
        knownToCount.set(route);
      }
      return rateLimit.filter(exchange, chain);
    };
  }
}
