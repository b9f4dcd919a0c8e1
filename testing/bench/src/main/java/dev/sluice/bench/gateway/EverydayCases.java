package dev.sluice.bench.gateway;

import static dev.sluice.bench.tools.ExpectedStatuses.ALL_ADMITTED;
import static dev.sluice.bench.tools.ExpectedStatuses.MOST_REFUSED;
import static dev.sluice.bench.tools.Traffic.ONE_USER;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.tools.Nginx;
import dev.sluice.bench.tools.Traffic;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** The cases of {@link EverydaySuite} for one contender: the stock gateway, or a jar of Sluice. */
record EverydayCases(String contender) {
  static final String STOCK = "stock";

  private static final int MANY_ROUTES = 500;

  // limit-req.conf has the same two limits.
  private static final int OPEN_PER_SECOND = 1_000_000;
  private static final int SHUT_PER_SECOND = 50;

  Case noFilter() {
    return new Case("no filter", route("plain", "[]"), ONE_USER, ALL_ADMITTED);
  }

  Case hotKey() {
    return new Case("hot key", open("open"), ONE_USER, ALL_ADMITTED);
  }

  Case zipfUsers() {
    return new Case("1,000 Zipf users", open("open"), Traffic.zipf(1_000), ALL_ADMITTED);
  }

  Case evenKeys() {
    return new Case("10,000 even keys", open("open"), Traffic.even(10_000), ALL_ADMITTED);
  }

  Case rareKeys() {
    return new Case(
        "a million keys", limited("rare", 2, 100), Traffic.even(1_000_000), ALL_ADMITTED);
  }

  Case flood() {
    return new Case(
        "flood of 429s", limited("shut", SHUT_PER_SECOND, SHUT_PER_SECOND), ONE_USER, MOST_REFUSED);
  }

  Case post() {
    return new Case(
        "POST of 8 KB", open(Nginx.LARGE), ONE_USER.of(Traffic.Kind.POST_8_KB), ALL_ADMITTED);
  }

  /** wrk appends a number to the route's path, which makes it one of {@link #numberedRoutes}. */
  Case manyRoutes() {
    Traffic traffic = Traffic.even(MANY_ROUTES).of(Traffic.Kind.GET_NUMBERED_PATH);
    return new Case(MANY_ROUTES + " routes", open("route-"), traffic, ALL_ADMITTED);
  }

  List<Route> numberedRoutes() {
    return IntStream.rangeClosed(1, MANY_ROUTES).mapToObj(n -> open("route-" + n)).toList();
  }

  Case bearerToken(String token) {
    Route route = route("token", "[Authenticate, RateLimit=%d/s]".formatted(OPEN_PER_SECOND));
    return new Case(
        "RS256 token", route, ONE_USER.with("Authorization: Bearer " + token), ALL_ADMITTED);
  }

  /** It waits, because two of the connections sometimes draw one key. */
  Case lock() {
    Route route =
        route(
            "lock",
            "[{name: Lock, args: {key: 'header:%s', wait: 1s}}]".formatted(Traffic.USER_HEADER));
    return new Case("Lock on distinct keys", route, Traffic.even(1_000_000), ALL_ADMITTED);
  }

  /** The cases that every contender can run. */
  List<Case> common() {
    return List.of(
        noFilter(), hotKey(), zipfUsers(), evenKeys(), rareKeys(), flood(), post(), manyRoutes());
  }

  /** The cases with many counts. */
  List<Case> manyKeys() {
    return List.of(manyRoutes(), zipfUsers(), evenKeys(), rareKeys());
  }

  private Route open(String id) {
    return limited(id, OPEN_PER_SECOND, OPEN_PER_SECOND);
  }

  private Route limited(String id, int perSecond, int burst) {
    return route(
        id,
        contender.equals(STOCK)
            ? Route.stockFilters(perSecond, burst, 1)
            : Route.rateLimitFilters("%d/s burst %d".formatted(perSecond, burst), true));
  }

  private Route route(String id, String filters) {
    return new Route(id, contender, filters, Duration.ZERO);
  }
}
