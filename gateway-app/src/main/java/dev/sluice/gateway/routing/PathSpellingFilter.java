package dev.sluice.gateway.routing;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.gateway.routing.RouteTable.Candidate;
import dev.sluice.gateway.routing.SlashBlindPathPredicate.AnyPath;
import dev.sluice.internal.condition.PathReadings;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.Refusals;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.PathContainer;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Keeps another spelling of a path from passing a route's filters. A request is refused if one of
 * the {@link PathReadings}, with or without regard to letter case, would take a route that has a
 * Sluice filter which the route taken does not have with the same arguments. So is one that misses
 * such a route by the port in its Host header, and takes a route for any host.
 */
@Component
final class PathSpellingFilter implements GlobalFilter, Ordered {
  /** The escapes that make the readings differ. */
  private static final Pattern DIVIDING_ESCAPE =
      Pattern.compile("%(?:2f|5c|3b|[01])|%20(?:$|[/;])|/%20", Pattern.CASE_INSENSITIVE);

  private static final Problem REFUSAL =
      Problem.of(
          HttpStatus.BAD_REQUEST,
          "Decoded, or in another letter case, this path belongs to another route. Send its plain"
              + " form.");
  private static final Problem WRONG_PORT =
      Problem.of(HttpStatus.BAD_REQUEST, "The Host header lacks the port of this host's route.");

  private final Refusals refusals;

  PathSpellingFilter(Time time) {
    this.refusals = new Refusals("-", "path", time);
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    RouteTable table = exchange.getRequiredAttribute(RouteLookup.TABLE_ATTRIBUTE);
    Route taken = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
    PathContainer path = SlashBlindPathPredicate.pathOf(exchange);
    String raw = path.value();
    boolean readingsDiffer = raw.indexOf('%') >= 0 && DIVIDING_ESCAPE.matcher(raw).find();
    List<Candidate> nearby = table.candidatesFor(path, exchange);
    boolean pathIsInDoubt = readingsDiffer || missedEarlierRouteByCase(nearby, path, taken);
    boolean portIsInDoubt = mayHaveMissedEarlierRouteByPort(nearby, taken);
    if (!pathIsInDoubt && !portIsInDoubt) {
      return chain.filter(exchange);
    }
    ServerWebExchange anyPath = new AnyPath(exchange);
    if (portIsInDoubt) {
      anyPath.getAttributes().put(HostPredicate.ANY_PORT_ATTRIBUTE, true);
    }
    Mono<Route> bypassed =
        Flux.fromIterable(readingsDiffer ? PathReadings.of(path) : List.of(path))
            .flatMapIterable(
                reading ->
                    List.of(
                        matching(table, reading, exchange, false),
                        matching(table, reading, exchange, true)))
            .concatMap(candidates -> RouteTable.firstMatch(candidates, anyPath))
            .filter(other -> !SluiceFilterFactory.hasFiltersOf(taken, other))
            .next();
    return Monos.flatMapInline(
        bypassed,
        other ->
            refusals.send(
                exchange,
                pathIsInDoubt ? REFUSAL : WRONG_PORT,
                () -> "a spelling of route " + other.getId(),
                "-"),
        () -> chain.filter(exchange));
  }

  /** As a rule, the route taken is the first candidate, and nothing is matched again. */
  private static boolean missedEarlierRouteByCase(
      List<Candidate> candidates, PathContainer path, Route taken) {
    for (Candidate candidate : candidates) {
      if (candidate.route().getId().equals(taken.getId())) {
        break;
      }
      if (candidate.matches(path, true) && !candidate.matches(path, false)) {
        return true;
      }
    }
    return false;
  }

  private static boolean mayHaveMissedEarlierRouteByPort(List<Candidate> candidates, Route taken) {
    boolean earlierNamesPort = false;
    for (Candidate candidate : candidates) {
      if (candidate.route().getId().equals(taken.getId())) {
        return earlierNamesPort && candidate.hosts().isEmpty();
      }
      earlierNamesPort |= candidate.namesPort();
    }
    return false;
  }

  private static List<Candidate> matching(
      RouteTable table, PathContainer path, ServerWebExchange exchange, boolean anyCase) {
    return table.candidatesFor(path, exchange).stream()
        .filter(candidate -> candidate.matches(path, anyCase))
        .toList();
  }

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE + 1;
  }
}
