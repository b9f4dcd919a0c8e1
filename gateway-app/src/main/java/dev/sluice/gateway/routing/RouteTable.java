package dev.sluice.gateway.routing;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.gateway.routing.HostPredicate.HostPatterns;
import dev.sluice.gateway.routing.SlashBlindPathPredicate.PathPatterns;
import dev.sluice.internal.config.HttpValues.HostName;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.server.PathContainer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * The routes, in a trie of the literal segments that their Path patterns start with, compared in
 * any letter case. Each node lists, in route order, its own routes and those of its ancestors. So a
 * path leads to the few routes that could match it, however many there are. Of those, a second
 * index drops the routes whose Host predicate names only other hosts.
 */
final class RouteTable {
  private static final Logger log = LoggerFactory.getLogger(RouteTable.class);

  /**
   * A route with its Path and Host predicates, all of which must match.
   *
   * @param namesPort whether a Host pattern has a port
   */
  record Candidate(
      Route route, List<PathPatterns> paths, List<HostPatterns> hosts, boolean namesPort) {
    boolean matches(PathContainer path, boolean anyCase) {
      for (PathPatterns patterns : paths) {
        if (!patterns.match(path, anyCase)) {
          return false;
        }
      }
      return true;
    }
  }

  private static final class Node {
    final Map<String, Node> children = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    final BitSet routeIndexes = new BitSet();
    List<Candidate> candidates = List.of();

    void resolve(List<Candidate> all) {
      candidates = routeIndexes.stream().mapToObj(all::get).toList();
      for (Node child : children.values()) {
        child.routeIndexes.or(routeIndexes);
        child.resolve(all);
      }
    }
  }

  private final Node root = new Node();
  private final List<Candidate> all;
  private final BitSet forAnyHost = new BitSet();

  /** Each includes {@link #forAnyHost}. */
  private final Map<String, BitSet> byHost = new HashMap<>();

  RouteTable(List<Route> routes) {
    all = routes.stream().map(RouteTable::candidate).toList();
    for (int i = 0; i < all.size(); i++) {
      List<PathPatterns> paths = all.get(i).paths();
      List<List<String>> prefixes =
          paths.isEmpty() ? List.of(List.of()) : paths.get(0).literalPrefixes();
      for (List<String> prefix : prefixes) {
        Node node = root;
        for (String segment : prefix) {
          node = node.children.computeIfAbsent(segment, name -> new Node());
        }
        node.routeIndexes.set(i);
      }
      indexByHost(i, all.get(i).hosts());
    }
    root.resolve(all);
    byHost.values().forEach(routeIndexes -> routeIndexes.or(forAnyHost));
  }

  private void indexByHost(int routeIndex, List<HostPatterns> hosts) {
    if (hosts.isEmpty() || !hosts.get(0).isLiteral()) {
      forAnyHost.set(routeIndex);
      return;
    }
    for (HostName host : hosts.get(0).patterns()) {
      byHost
          .computeIfAbsent(host.name().toLowerCase(Locale.ROOT), name -> new BitSet())
          .set(routeIndex);
    }
  }

  /** The service's routes come from configuration, which joins predicates by "and" alone. */
  private static Candidate candidate(Route route) {
    List<PathPatterns> paths = new ArrayList<>();
    List<HostPatterns> hosts = new ArrayList<>();
    route
        .getPredicate()
        .accept(
            predicate -> {
              if (predicate instanceof PathPatterns patterns) {
                paths.add(patterns);
              } else if (predicate instanceof HostPatterns patterns) {
                hosts.add(patterns);
              }
            });
    return new Candidate(
        route,
        List.copyOf(paths),
        List.copyOf(hosts),
        hosts.stream().anyMatch(HostPatterns::namesPort));
  }

  /** Includes every route that matches the path in some letter case, and the host at some port. */
  List<Candidate> candidatesFor(PathContainer path, ServerWebExchange exchange) {
    Node node = nodeOf(path);
    if (byHost.isEmpty()) {
      return node.candidates;
    }
    HostName host = HostPredicate.hostOf(exchange);
    BitSet found = new BitSet();
    found.or(node.routeIndexes);
    found.and(host == null ? forAnyHost : byHost.getOrDefault(host.name(), forAnyHost));
    List<Candidate> candidates = new ArrayList<>(found.cardinality());
    for (int i = found.nextSetBit(0); i >= 0; i = found.nextSetBit(i + 1)) {
      candidates.add(all.get(i));
    }
    return candidates;
  }

  private Node nodeOf(PathContainer path) {
    Node node = root;
    for (PathContainer.Element element : path.elements()) {
      if (element instanceof PathContainer.PathSegment segment) {
        Node child = node.children.get(segment.valueToMatch());
        if (child == null) {
          break;
        }
        node = child;
      }
    }
    return node;
  }

  /**
   * Tests the candidates in a plain loop. Gateway's own search sets up a queue for each request and
   * chains its operators for each route, though hardly a predicate is asynchronous.
   */
  static Mono<Route> firstMatch(List<Candidate> candidates, ServerWebExchange exchange) {
    for (int i = 0; i < candidates.size(); i++) {
      Route route = candidates.get(i).route();
      CompletableFuture<@Nullable Boolean> verdict = test(route, exchange).toFuture();
      if (!verdict.isDone() || verdict.isCompletedExceptionally()) {
        List<Candidate> rest = candidates.subList(i + 1, candidates.size());
        return Monos.flatMapInline(
            Mono.fromFuture(verdict).filter(matches -> matches),
            matches -> Mono.just(route),
            () -> firstMatch(rest, exchange));
      }
      if (Boolean.TRUE.equals(verdict.join())) {
        return Mono.just(route);
      }
    }
    return Mono.empty();
  }

  /**
   * As in Gateway, a predicate that throws does not match, and one that signals an error fails the
   * request.
   */
  private static Mono<Boolean> test(Route route, ServerWebExchange exchange) {
    exchange
        .getAttributes()
        .put(ServerWebExchangeUtils.GATEWAY_PREDICATE_ROUTE_ATTR, route.getId());
    try {
      return Mono.from(route.getPredicate().apply(exchange));
    } catch (RuntimeException failure) {
      OffLoop.run(() -> log.error("A predicate of route {} failed", route.getId(), failure));
      return Mono.just(false);
    }
  }
}
