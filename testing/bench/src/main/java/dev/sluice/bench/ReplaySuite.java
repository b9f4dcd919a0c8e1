package dev.sluice.bench;

import static dev.sluice.bench.tools.ExpectedStatuses.ALL_ADMITTED;
import static dev.sluice.bench.tools.Traffic.Kind.POST_WITH_NEW_KEY;
import static dev.sluice.bench.tools.Traffic.Kind.POST_WITH_SAME_KEY;
import static dev.sluice.bench.tools.Traffic.ONE_USER;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.GatewaySuite;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Sample;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.tools.Traffic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The filters that answer from a store, SharedCache and Idempotency, beside a plain route. */
final class ReplaySuite implements GatewaySuite {
  private final Route cached = route("cached", "SharedCache", "1h");
  private final Route keyed = route("keyed", "Idempotency", "required");

  private final Case proxied = new Case("GET", Route.NO_FILTER, ONE_USER, ALL_ADMITTED);
  private final Case hit = new Case("local hit", cached, ONE_USER, ALL_ADMITTED);
  private final Case posted =
      new Case("POST", Route.NO_FILTER, ONE_USER.of(POST_WITH_NEW_KEY), ALL_ADMITTED);
  private final Case first = new Case("first request", keyed, posted.traffic(), ALL_ADMITTED);
  private final Case replay =
      new Case("replay", keyed, ONE_USER.of(POST_WITH_SAME_KEY), ALL_ADMITTED);

  private static Route route(String name, String filter, String argument) {
    return new Route(
        "sluice-" + name, filter, "['%s=%s']".formatted(filter, argument), Duration.ZERO);
  }

  @Override
  public String name() {
    return "replay";
  }

  @Override
  public Schedule schedule() {
    return new Schedule(3, Duration.ofSeconds(3), Duration.ofSeconds(70));
  }

  @Override
  public List<Case> cases() {
    return List.of(proxied, hit, posted, first, replay);
  }

  /** On one connection, as a repeat that overtook the first request would get a 409. */
  @Override
  public void prime(Testbed testbed) throws IOException, InterruptedException {
    testbed
        .wrk()
        .send(testbed.gateway().url(keyed), replay.traffic().over(1), Duration.ofSeconds(1));
  }

  @Override
  public void run(Testbed testbed, Report report) throws IOException, InterruptedException {
    prime(testbed); // An earlier suite may have emptied Redis.
    Results<Case, Sample> results =
        testbed.options().schedule(this).alternate(cases(), testbed::measure);
    report.table("Replay: speed", Sample.table(results));
    report.atLeast(
        2,
        "local hit: req/s against no filter",
        results.ratio(hit, proxied, Sample::requestsPerSecond));
    report.atMost(0, "local hit: scripts a request", results.median(hit, ReplaySuite::scripts));
    report.atMost(
        2, "first request: scripts a request", results.median(first, ReplaySuite::scripts));
    report.atMost(1, "replay: scripts a request", results.median(replay, ReplaySuite::scripts));
  }

  /**
   * Scripts a request, for targets that leave no margin: less the heartbeat's one a second, the
   * poll of overrides and the history's report every five, and counting the request that wrk
   * abandons on each connection.
   */
  private static double scripts(Sample sample) {
    double seconds = sample.wrkResult().seconds();
    double periodic = Math.ceil(seconds) + 2 * Math.ceil(seconds / 5);
    return Math.max(0, sample.work().scriptCalls() - periodic)
        / (sample.wrkResult().requests() + Traffic.CONNECTIONS);
  }
}
