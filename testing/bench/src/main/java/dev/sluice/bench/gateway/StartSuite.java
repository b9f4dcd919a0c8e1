package dev.sluice.bench.gateway;

import static dev.sluice.bench.gateway.Contenders.SLUICE;
import static dev.sluice.bench.report.NumberFormats.number;
import static dev.sluice.bench.report.NumberFormats.withRange;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.Environment;
import dev.sluice.bench.harness.Gateway;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.testkit.Http;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What a large file costs at the start, and how fast a gateway is when it first reports ready. */
public final class StartSuite implements StandaloneSuite {
  private static final int ROUTES = 2_000;
  private static final int API_KEYS = 50_000;
  private static final Duration RELOAD_TIMEOUT = Duration.ofMinutes(1);

  private static final Case ZIPF = new EverydayCases(SLUICE).zipfUsers();
  private static final Route ADDED = Route.sluice("added", "1000/s");

  private record Input(String name, GatewayConfig config) {}

  private record Seconds(double check, double start, double reload) {}

  @Override
  public String name() {
    return "start";
  }

  /** The span and the warm-up are those of the first and the warm rate. */
  @Override
  public Schedule schedule() {
    return new Schedule(3, Duration.ofSeconds(10), Duration.ofSeconds(40));
  }

  @Override
  public void run(Workspace workspace, Options options, Report report)
      throws IOException, InterruptedException {
    var contenders = new Contenders(workspace, options);
    Schedule schedule = options.schedule(this);
    report.table("Start: set-up", Environment.describe(workspace, contenders.redis(), schedule));
    GatewayConfig small = contenders.configFor(List.of(ZIPF));
    List<Route> routes =
        IntStream.range(1, ROUTES).mapToObj(n -> Route.sluice("route-" + n, "100/s")).toList();
    // The warm-up takes the same time for any file, and would flatter the ratios.
    GatewayConfig cold = small.with("sluice.warm-up", "0");
    List<Input> inputs =
        List.of(
            new Input("one route", cold),
            new Input(number(ROUTES) + " routes", cold.withRoutes(routes)),
            new Input(number(API_KEYS) + " API keys", cold.with("sluice.api-keys", apiKeys())));
    Results<Input, Seconds> results =
        schedule.alternate(inputs, (input, span) -> time(input.config, options));

    var table = new Table("file", "--check s", "start s", "reload s");
    for (Input input : inputs) {
      table.row(
          input.name,
          withRange(results.rounds(input, Seconds::check)),
          withRange(results.rounds(input, Seconds::start)),
          withRange(results.rounds(input, Seconds::reload)));
    }
    report.table("Start: large files", table);
    for (Input large : inputs.subList(1, inputs.size())) {
      report.atMost(
          1.5,
          large.name + ": --check against one route",
          results.ratioByRound(large, inputs.get(0), Seconds::check));
      report.atMost(
          1.5,
          large.name + ": start against one route",
          results.ratioByRound(large, inputs.get(0), Seconds::start));
      report.atMost(5, large.name + ": seconds to reload", results.rounds(large, Seconds::reload));
    }

    Testbed testbed = contenders.startSluice(SLUICE, small, List.of(ZIPF));
    double first = testbed.measure(ZIPF, schedule.span()).requestsPerSecond();
    testbed.warmUp(List.of(ZIPF), schedule.warmUp());
    double warm = testbed.measure(ZIPF, schedule.span()).requestsPerSecond();
    report.atLeast(0.5, "req/s just after readiness against warm", first / warm);
  }

  private static List<Map<String, String>> apiKeys() {
    return IntStream.range(0, API_KEYS)
        .mapToObj(
            n ->
                Map.of(
                    "user",
                    "user-" + n,
                    "plan",
                    "pro",
                    "sha256",
                    Digest.hex(("key-" + n).getBytes(UTF_8))))
        .toList();
  }

  private static Seconds time(GatewayConfig config, Options options)
      throws IOException, InterruptedException {
    try (var workspace = Workspace.create()) {
      long began = System.nanoTime();
      Gateway.check(workspace, config);
      long checked = System.nanoTime();
      Gateway gateway = Gateway.startJar(workspace, SLUICE, Gateway.SERVICE_JAR, config, options);
      long started = System.nanoTime();
      workspace.write(SLUICE + ".yml", config.withRoutes(List.of(ADDED)).yaml());
      while (Http.to(gateway.port()).get(ADDED.path()).status() != 200) {
        if (System.nanoTime() - started > RELOAD_TIMEOUT.toNanos()) {
          throw new InvalidRunException("the file was not reloaded:\n" + gateway.endOfLog());
        }
        Thread.sleep(100);
      }
      return new Seconds(
          (checked - began) / 1e9, (started - checked) / 1e9, (System.nanoTime() - started) / 1e9);
    }
  }
}
