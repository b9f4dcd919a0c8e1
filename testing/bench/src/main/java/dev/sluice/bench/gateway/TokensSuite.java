package dev.sluice.bench.gateway;

import static dev.sluice.bench.gateway.Contenders.SLUICE;
import static dev.sluice.bench.report.NumberFormats.number;
import static dev.sluice.bench.tools.ExpectedStatuses.ALL_ADMITTED;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.Environment;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Profiler;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Sample;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.tools.Traffic;
import dev.sluice.bench.tools.Workspace;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Streams under {@code cost: llm-tokens}, beside the same route with no filter. */
public final class TokensSuite implements StandaloneSuite {
  private static final int HEAP_MB = 256;
  private static final int EVENTS_PER_STREAM = 200;
  private static final int OPEN_STREAMS = 2_000;
  private static final int LATER_EVENTS = 500;

  private static final Route BUDGET =
      new Route(
          "budget",
          SLUICE,
          "[{name: RateLimit, args: {key: 'header:%s', limits: 100000000000/day, cost: llm-tokens, on-store-failure: deny}}]"
              .formatted(Traffic.USER_HEADER),
          Duration.ZERO);

  private static final Case STREAMS =
      streams(EVENTS_PER_STREAM + " events", EVENTS_PER_STREAM, Traffic.CONNECTIONS);

  /** The whole of a one-event stream is timed, so the time to its first byte is less. */
  private static final Case ALONE = streams("one event on one connection", 1, 1);

  private static Case streams(String scenario, int events, int connections) {
    Traffic traffic =
        Traffic.even(50)
            .of(Traffic.Kind.POST_PROMPT)
            .over(connections)
            .with(StreamingProvider.EVENTS + ": " + events);
    return new Case(scenario, BUDGET, traffic, ALL_ADMITTED);
  }

  @Override
  public String name() {
    return "tokens";
  }

  @Override
  public Schedule schedule() {
    return new Schedule(5, Duration.ofSeconds(2), Duration.ofSeconds(45));
  }

  @Override
  public void run(Workspace workspace, Options options, Report report)
      throws IOException, InterruptedException {
    List<Case> cases =
        List.of(STREAMS.on(Route.NO_FILTER), STREAMS, ALONE.on(Route.NO_FILTER), ALONE);
    var contenders = new Contenders(workspace, options);
    var provider = new StreamingProvider(workspace);
    GatewayConfig config =
        contenders.configFor(cases).withUpstream(provider.url()).withHeapMb(HEAP_MB);
    Testbed testbed = contenders.startSluice(SLUICE, config, cases);
    report.table("Tokens: set-up", Environment.describe(workspace, testbed, List.of(this)));

    Results<Case, Sample> results = contenders.run(cases, options.schedule(this));
    report.table("Tokens: speed, where a request is a stream", Sample.table(results));
    report.atLeast(
        0.85,
        "tokens: events a second against no filter",
        results.ratioByRound(STREAMS, STREAMS.on(Route.NO_FILTER), Sample::requestsPerSecond));
    report.atMost(
        1_000,
        "tokens: us added for a 4 KB prompt",
        results
            .rounds(ALONE, Sample::medianMicros)
            .minus(results.rounds(ALONE.on(Route.NO_FILTER), Sample::medianMicros)));
    memory(testbed, provider, report);
  }

  private static void memory(Testbed testbed, StreamingProvider provider, Report report)
      throws IOException, InterruptedException {
    System.err.println("Opening " + number(OPEN_STREAMS) + " streams");
    Profiler profiler = testbed.profiler();
    double idleMb = profiler.liveHeapMb();
    var streams = new OpenStreams(provider, testbed.gateway().url(BUDGET), OPEN_STREAMS);
    double openMb = profiler.liveHeapMb();
    streams.receive(LATER_EVENTS);
    double laterMb = profiler.liveHeapMb();
    streams.end();

    var table = new Table("state", "live heap MB");
    table.row("idle", number(idleMb));
    table.row(number(OPEN_STREAMS) + " open streams", number(openMb));
    table.row("after " + LATER_EVENTS + " more events each", number(laterMb));
    report.table("Tokens: memory", table);
    report.atMost(
        1.05, "tokens: live heap after long streams, against at their start", laterMb / openMb);
  }
}
