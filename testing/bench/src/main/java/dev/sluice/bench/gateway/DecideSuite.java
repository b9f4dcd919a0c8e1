package dev.sluice.bench.gateway;

import static dev.sluice.bench.gateway.Contenders.SLUICE;
import static dev.sluice.bench.report.NumberFormats.withRange;
import static dev.sluice.bench.tools.ExpectedStatuses.ALL_ADMITTED;
import static dev.sluice.bench.tools.Traffic.ONE_USER;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.Environment;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.NginxProxy;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Sample;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** {@code sluice.mode: decide} on a hot key, alone and behind nginx, beside a proxying gateway. */
public final class DecideSuite implements StandaloneSuite {
  private static final Route LIMITED = Route.sluice("open", "1000000/s");

  private static final Case PROXIED = new Case("proxied", LIMITED, ONE_USER, ALL_ADMITTED);
  private static final Case DECIDED =
      new Case(
          "decided",
          LIMITED,
          ONE_USER
              .with("X-Forwarded-For: 192.0.2.1")
              .with("X-Forwarded-Method: GET")
              .with("X-Forwarded-Uri: " + LIMITED.path()),
          ALL_ADMITTED);

  /** The tables give nginx's CPU for this route, not the gateway's. */
  private static final Route ASKING = new Route(LIMITED.id(), "nginx asking", "[]", Duration.ZERO);

  private static final Case ASKED = PROXIED.on(ASKING);
  private static final Case ASKED_ALONE =
      new Case("one connection", ASKING, ONE_USER.over(1), ALL_ADMITTED);
  private static final Case UNASKED_ALONE = ASKED_ALONE.on(NginxProxy.OPEN);

  @Override
  public String name() {
    return "decide";
  }

  /** The warm-up is that of each gateway. */
  @Override
  public Schedule schedule() {
    return new Schedule(5, Duration.ofSeconds(2), Duration.ofSeconds(45));
  }

  @Override
  public void run(Workspace workspace, Options options, Report report)
      throws IOException, InterruptedException {
    var contenders = new Contenders(workspace, options);
    GatewayConfig config = contenders.configFor(List.of(PROXIED));
    contenders.startSluice(SLUICE, config, List.of(PROXIED, UNASKED_ALONE));
    Testbed decider =
        contenders.startSluice(
            "decider",
            config.with("sluice.mode", "decide").with("sluice.trusted-proxies", Ports.LOOPBACK),
            List.of(DECIDED));
    contenders.assign(
        List.of(ASKED, ASKED_ALONE),
        decider.gateway(),
        NginxProxy.startAsking(workspace, decider.gateway(), contenders.upstream()));
    report.table("Decide: set-up", Environment.describe(workspace, decider, List.of(this)));

    Results<Case, Sample> results =
        contenders.run(
            List.of(DECIDED, PROXIED, ASKED, ASKED_ALONE, UNASKED_ALONE), options.schedule(this));
    report.table("Decide: speed", Sample.table(results));
    var latency = new Table("added to nginx's own limit_req, on one connection", "us");
    latency.row("median", added(results, Sample::medianMicros));
    latency.row("p99", added(results, sample -> 1_000 * sample.p99Millis()));
    report.table("Decide: latency", latency);
    report.atLeast(
        2.5,
        "decisions against proxied requests",
        results.ratioByRound(DECIDED, PROXIED, Sample::requestsPerSecond));
    report.atLeast(
        1,
        "nginx asking Sluice against Sluice proxying",
        results.ratioByRound(ASKED, PROXIED, Sample::requestsPerSecond));
  }

  private static String added(Results<Case, Sample> results, ToDoubleFunction<Sample> micros) {
    return withRange(
        results.rounds(ASKED_ALONE, micros).minus(results.rounds(UNASKED_ALONE, micros)));
  }
}
