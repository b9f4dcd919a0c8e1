package dev.sluice.bench.limits;

import static dev.sluice.bench.report.NumberFormats.number;
import static dev.sluice.bench.tools.ExpectedStatuses.ALL_ADMITTED;
import static dev.sluice.bench.tools.ExpectedStatuses.MOST_REFUSED;
import static dev.sluice.bench.tools.Traffic.ONE_USER;
import static dev.sluice.bench.tools.Traffic.even;
import static dev.sluice.bench.tools.Traffic.zipf;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.NginxProxy;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Sample;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.tools.Traffic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The timed cases of the limits suite, and their targets. A target needs its cases to have run. */
public record LimitsComparison(Results<Case, Sample> results, Report report) {
  private static final Duration SECOND = Duration.ofSeconds(1);

  // limit-req.conf has the same two limits.
  private static final int OPEN = 1_000_000;
  private static final int SHUT = 50;

  private static final Route SLUICE = Route.sluice("open", OPEN + "/s");
  private static final Route STOCK = Route.stock("open", OPEN, SECOND);
  private static final Route BUCKET4J = Route.bucket4j("open", OPEN);
  private static final Route STOCK_CLOSED = Route.stock("shut", SHUT, SECOND);
  private static final Route BUCKET4J_SHUT = Route.bucket4j("shut", SHUT);

  /** Bucket4j's key leaves out the route, so another limit needs another user. */
  private static final Traffic FLOODER = ONE_USER.from("flood-");

  private static final Case HOT = new Case("hot key", SLUICE, ONE_USER, ALL_ADMITTED);
  private static final Case DIRECT = HOT.on(Route.direct("direct", OPEN + "/s"));
  private static final Case ZIPF = new Case("1,000 Zipf users", SLUICE, zipf(1_000), ALL_ADMITTED);
  private static final Case EVEN = new Case("10,000 even keys", SLUICE, even(10_000), ALL_ADMITTED);
  private static final Case FLOOD =
      new Case("flood", Route.sluice("shut", SHUT + "/s"), FLOODER, MOST_REFUSED);
  private static final Case SMALL_FLOOD =
      new Case("flood on 2 connections", FLOOD.route(), FLOODER.over(2), MOST_REFUSED);
  private static final Case ALONE =
      new Case("one connection", SLUICE, ONE_USER.over(1), ALL_ADMITTED);

  /** Cases that a target compares are neighbours, and so meet much the same noise. */
  public static final List<Case> CASES =
      List.of(
          HOT.on(Route.NO_FILTER),
          HOT,
          HOT.on(STOCK),
          DIRECT,
          HOT.on(BUCKET4J),
          HOT.on(NginxProxy.OPEN),
          ZIPF.on(STOCK),
          ZIPF,
          ZIPF.on(BUCKET4J),
          ZIPF.on(NginxProxy.OPEN),
          EVEN.on(STOCK),
          EVEN,
          EVEN.on(BUCKET4J),
          EVEN.on(NginxProxy.OPEN),
          SMALL_FLOOD,
          FLOOD.on(STOCK_CLOSED),
          FLOOD,
          FLOOD.on(BUCKET4J_SHUT),
          FLOOD.on(NginxProxy.SHUT),
          ALONE.on(STOCK),
          ALONE.on(Route.NO_FILTER),
          ALONE,
          ALONE.on(BUCKET4J));

  static void run(Testbed testbed, Schedule schedule, Report report)
      throws IOException, InterruptedException {
    List<Case> chosen = testbed.options().chosen(CASES);
    if (!chosen.isEmpty()) {
      var race =
          new LimitsComparison(
              schedule.alternate(chosen, (next, span) -> testbed.measure(next, turn(next, span))),
              report);
      race.speed();
      race.scripts();
      race.latency();
    }
  }

  /**
   * With many keys the gateway gets longer; and Sluice time for its leases to be renewed, or a turn
   * would show only their start.
   */
  private static Duration turn(Case next, Duration span) {
    if (next.traffic().users() == 1 || NginxProxy.serves(next.route())) {
      return span;
    }
    return span.multipliedBy(next.coolDown().isZero() ? 3 : 10);
  }

  private void speed() {
    report.table("Limits: speed", Sample.table(results));
    faster(0.95, HOT, Route.NO_FILTER);
    faster(1.6, HOT, STOCK);
    faster(1, DIRECT, STOCK);
    faster(1.4, ZIPF, STOCK);
    faster(1.25, EVEN, STOCK);
    faster(1, EVEN, BUCKET4J);
    faster(3, FLOOD, STOCK_CLOSED);
    faster(1, FLOOD, BUCKET4J_SHUT);
  }

  private void faster(double times, Case ours, Route rival) {
    if (ran(ours, ours.on(rival))) {
      report.atLeast(
          times,
          ours.name() + ": req/s against " + rival.contender(),
          results.ratioByRound(ours, ours.on(rival), Sample::requestsPerSecond));
    }
  }

  private void scripts() {
    scriptsAtMost(0.01, HOT);
    scriptsAtMost(0.2, ZIPF);
    if (ran(FLOOD, SMALL_FLOOD)) {
      // No growth would be 1. The margin is for noise in counts of a few dozen.
      report.atMost(
          1.2,
          FLOOD.name() + ": scripts a second against 2 connections",
          results.ratioByRound(FLOOD, SMALL_FLOOD, Sample::callsPerSecond));
    }
  }

  private void scriptsAtMost(double bound, Case ours) {
    if (ran(ours)) {
      report.atMost(
          bound,
          ours.name() + ": scripts a request",
          results.rounds(ours, Sample::callsPerRequest));
    }
  }

  private void latency() {
    if (!ran(ALONE.on(Route.NO_FILTER))) {
      return;
    }
    var table = new Table("route", "median us", "added us");
    for (Case row : results.cases()) {
      if (row.scenario().equals(ALONE.scenario())) {
        table.row(
            row.route().contender(),
            number(results.median(row, Sample::medianMicros)),
            number(addedMicros(row)));
      }
    }
    report.table("Limits: latency on one connection", table);
    if (ran(ALONE, ALONE.on(STOCK))) {
      // In one round noise can make stock's addition nothing, or less, so medians are divided.
      double stock = addedMicros(ALONE.on(STOCK));
      report.atMost(
          0.25,
          ALONE.name() + ": added latency against stock's",
          stock > 0 ? addedMicros(ALONE) / stock : Double.NaN);
    }
  }

  private double addedMicros(Case limited) {
    return results
        .rounds(limited, Sample::medianMicros)
        .minus(results.rounds(limited.on(Route.NO_FILTER), Sample::medianMicros))
        .median();
  }

  private boolean ran(Case... cases) {
    return results.cases().containsAll(List.of(cases));
  }
}
