package dev.sluice.bench;

import static dev.sluice.bench.Answers.ALL_ADMITTED;
import static dev.sluice.bench.Answers.MOST_REFUSED;
import static dev.sluice.bench.Answers.SOME_REFUSED;
import static dev.sluice.bench.Figures.number;
import static dev.sluice.bench.Figures.percent;
import static dev.sluice.bench.Traffic.ONE_USER;
import static dev.sluice.bench.Traffic.even;
import static dev.sluice.bench.Traffic.zipf;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** RateLimit beside Gateway's RequestRateLimiter, "stock": speed, accuracy and Redis memory. */
final class LimitsSuite implements GatewaySuite {
  private static final Duration SECOND = Duration.ofSeconds(1);

  /** Both the burst and the rate a second of the overloaded routes. */
  private static final int OVERLOAD_LIMIT = 1_000;

  private final Route sluiceOpen = Route.sluice("open", "1000000/s");
  private final Route stockOpen = Route.stock("open", 1_000_000, SECOND);
  private final Route sluiceShut = Route.sluice("shut", "50/s");
  private final Route stockShut = Route.stock("shut", 50, SECOND);
  private final Route sluiceBusy = Route.sluice("busy", OVERLOAD_LIMIT + "/s");
  private final Route stockBusy = Route.stock("busy", OVERLOAD_LIMIT, SECOND);
  private final Route sluiceDaily = Route.sluice("daily", "100/day");
  private final Route stockDaily = Route.stock("daily", 100, Duration.ofDays(1));

  private final Case plain = new Case("hot key", Route.NO_FILTER, ONE_USER, ALL_ADMITTED);
  private final Case hot = new Case("hot key", sluiceOpen, ONE_USER, ALL_ADMITTED);
  private final Case zipf = new Case("1,000 Zipf users", sluiceOpen, zipf(1_000), ALL_ADMITTED);
  private final Case even = new Case("10,000 even keys", sluiceOpen, even(10_000), ALL_ADMITTED);
  private final Case flood = new Case("flood", sluiceShut, ONE_USER, MOST_REFUSED);
  private final Case smallFlood =
      new Case("flood on 2 connections", sluiceShut, ONE_USER.over(2), MOST_REFUSED);
  private final Case overload = new Case("overload", sluiceBusy, ONE_USER, SOME_REFUSED);

  private final List<Case> timed =
      List.of(
          plain,
          hot,
          hot.on(stockOpen),
          zipf,
          zipf.on(stockOpen),
          even,
          even.on(stockOpen),
          smallFlood,
          flood,
          flood.on(stockShut));

  @Override
  public String name() {
    return "limits";
  }

  @Override
  public Pace pace() {
    return new Pace(3, Duration.ofSeconds(3), Duration.ofSeconds(90));
  }

  @Override
  public List<Case> cases() {
    return Stream.concat(timed.stream(), Stream.of(overload, overload.on(stockBusy))).toList();
  }

  @Override
  public List<Route> coldRoutes() {
    return List.of(sluiceDaily, stockDaily);
  }

  @Override
  public void run(Rig rig, Report report) throws IOException, InterruptedException {
    speed(rig, report);
    accuracy(rig, report);
    memory(rig, report);
  }

  private void speed(Rig rig, Report report) throws IOException, InterruptedException {
    Results<Case, Sample> results = rig.options().pace(this).alternate(timed, rig::measure);
    report.table("Limits: speed", Sample.table(results));
    report.atLeast(
        0.95,
        "hot key: req/s against no filter",
        results.ratio(hot, plain, Sample::requestsPerSecond));
    report.atMost(0.01, "hot key: scripts a request", results.median(hot, Sample::callsPerRequest));
    report.atMost(
        0.2, "Zipf users: scripts a request", results.median(zipf, Sample::callsPerRequest));
    report.atLeast(
        2.5,
        "flood: req/s against stock",
        results.ratio(flood, flood.on(stockShut), Sample::requestsPerSecond));
    // No growth would be 1. The margin is for noise in counts of a few dozen.
    report.atMost(
        1.2,
        "flood: scripts a second against 2 connections",
        results.ratio(flood, smallFlood, Sample::callsPerSecond));
  }

  private void accuracy(Rig rig, Report report) throws IOException, InterruptedException {
    var table = new Table("limiter", "span s", "offered", "allowed", "admitted", "share");
    double share = shareAdmitted(rig, sluiceBusy, table);
    shareAdmitted(rig, stockBusy, table);
    report.table("Limits: overload of " + number(OVERLOAD_LIMIT) + "/s", table);
    report.atLeast(99, "overload: % of the allowance admitted", 100 * share);
  }

  /**
   * Overloads a fresh key for as long as all rounds together. Tokens that come due in the last
   * moments of a span go unused, and in a short span they would be most of what is measured.
   */
  private double shareAdmitted(Rig rig, Route route, Table table)
      throws IOException, InterruptedException {
    System.err.println("Overloading " + route.id());
    var fresh = new Case(overload.scenario(), route, ONE_USER.from("fresh-"), SOME_REFUSED);
    Pace pace = rig.options().pace(this);
    Duration span = pace.span().multipliedBy(pace.rounds());
    Tally tally = rig.measure(fresh, span).tally();
    double allowed = OVERLOAD_LIMIT + OVERLOAD_LIMIT * tally.seconds();
    double share = tally.count(200) / allowed;
    table.row(
        route.contender(),
        number(tally.seconds()),
        number((double) tally.requests()),
        number(allowed),
        number((double) tally.count(200)),
        percent(share));
    return share;
  }

  private void memory(Rig rig, Report report) throws IOException, InterruptedException {
    var table = new Table("limiter", "Redis keys", "used_memory bytes", "MEMORY USAGE bytes");
    double bytes = bytesOfIdleKey(rig, sluiceDaily, table);
    bytesOfIdleKey(rig, stockDaily, table);
    report.table("Limits: an idle key, one of " + number(rig.options().idleKeys()), table);
    report.atMost(160, "idle key: bytes of used_memory", bytes);
  }

  private static double bytesOfIdleKey(Rig rig, Route route, Table table)
      throws IOException, InterruptedException {
    Footprint footprint = Footprint.measure(rig, route);
    table.row(
        route.contender(),
        number(footprint.keys()),
        number(footprint.usedMemory()),
        number((double) footprint.memoryUsage()));
    return footprint.usedMemory();
  }
}
