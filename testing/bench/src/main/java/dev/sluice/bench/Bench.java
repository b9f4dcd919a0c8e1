package dev.sluice.bench;

import dev.sluice.bench.defer.DeferSuite;
import dev.sluice.bench.gateway.CustomersSuite;
import dev.sluice.bench.gateway.DecideSuite;
import dev.sluice.bench.gateway.EverydaySuite;
import dev.sluice.bench.gateway.FleetSuite;
import dev.sluice.bench.gateway.StartSuite;
import dev.sluice.bench.gateway.TokensSuite;
import dev.sluice.bench.harness.Environment;
import dev.sluice.bench.harness.Gateway;
import dev.sluice.bench.harness.GatewaySuite;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.harness.Suite;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.limits.AlgorithmsSuite;
import dev.sluice.bench.limits.DecisionsSuite;
import dev.sluice.bench.limits.KeysSuite;
import dev.sluice.bench.limits.LimitsSuite;
import dev.sluice.bench.locks.LocksSuite;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.scale.ScaleSuite;
import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Workspace;
import java.io.IOException;
import java.util.List;

/** The entry point of {@code scripts/bench}: Markdown on standard output, progress on error. */
final class Bench {
  private static final List<Suite> SUITES =
      List.of(
          new EverydaySuite(),
          new FleetSuite(),
          new StartSuite(),
          new CustomersSuite(),
          new TokensSuite(),
          new DecideSuite(),
          new LimitsSuite(),
          new KeysSuite(),
          new DecisionsSuite(),
          new AlgorithmsSuite(),
          new ReplaySuite(),
          new LocksSuite(),
          new DeferSuite(),
          new ScaleSuite());

  private Bench() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    if (List.of(args).contains("--help")) {
      System.out.print(Options.usage(SUITES));
      return;
    }
    Options options;
    try {
      options = Options.parse(List.of(args), SUITES);
    } catch (IllegalArgumentException e) {
      System.err.printf("bench: %s%n%n%s", e.getMessage(), Options.usage(SUITES));
      System.exit(2);
      return;
    }
    try {
      run(options);
    } catch (InvalidRunException e) {
      System.err.println("bench: " + e.getMessage());
      System.exit(1);
    }
  }

  private static void run(Options options) throws IOException, InterruptedException {
    var report = new Report(System.out);
    for (StandaloneSuite suite : options.suites(StandaloneSuite.class)) {
      try (var workspace = Workspace.create()) {
        suite.run(workspace, options, report);
      }
    }
    if (!options.suites(GatewaySuite.class).isEmpty()) {
      runOnGateway(options, report);
    }
    report.finish();
  }

  private static void runOnGateway(Options options, Report report)
      throws IOException, InterruptedException {
    try (var workspace = Workspace.create()) {
      List<GatewaySuite> suites = options.suites(GatewaySuite.class);
      List<Route> routes = suites.stream().flatMap(GatewaySuite::routes).distinct().toList();
      Testbed testbed = Testbed.start(workspace, options, routes, Gateway.HEAP_MB);
      report.table("Gateway: set-up", Environment.describe(workspace, testbed, suites));
      for (GatewaySuite suite : suites) {
        suite.prime(testbed);
      }
      testbed.warmUp(
          options.chosen(suites.stream().flatMap(suite -> suite.cases().stream()).toList()),
          options.warmUp(suites));
      for (GatewaySuite suite : suites) {
        suite.run(testbed, report);
      }
    }
  }
}
