package dev.sluice.bench.gateway;

import static dev.sluice.bench.gateway.Contenders.SLUICE;
import static dev.sluice.bench.report.NumberFormats.number;
import static dev.sluice.bench.tools.ExpectedStatuses.ALL_ADMITTED;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.Environment;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Sample;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Traffic;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.time.YearMonth;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** API keys, plans and usage for a million consumers in a small heap, and a month's export. */
public final class CustomersSuite implements StandaloneSuite {
  private static final int HEAP_MB = 256;
  private static final int CONSUMERS = 1_000_000;
  private static final int ACTIVE = 10_000;
  private static final int INVOICED = 100_000;
  private static final YearMonth MONTH = YearMonth.of(2026, 12);
  private static final String ADMIN_TOKEN = UUID.randomUUID().toString();
  private static final String LIMITS = "1000000/s";

  /** Only the plan's limit admits the load. */
  private static final Route WITH_PLANS =
      new Route(
          "api",
          "API key",
          "[Authenticate, {name: RateLimit, args: {limits: 1/day, plans: {pro: %s}, on-store-failure: deny}}]"
              .formatted(LIMITS),
          Duration.ZERO);

  private static final Case BY_HEADER =
      new Case(
          number(ACTIVE) + " users",
          new Route("header", "header key", Route.rateLimitFilters(LIMITS, true), Duration.ZERO),
          Traffic.even(ACTIVE),
          ALL_ADMITTED);
  private static final Case BY_API_KEY =
      new Case(
          BY_HEADER.scenario(),
          WITH_PLANS,
          Traffic.even(ACTIVE).of(Traffic.Kind.GET_WITH_API_KEY).from(CustomerData.KEY_PREFIX),
          ALL_ADMITTED);

  @Override
  public String name() {
    return "customers";
  }

  /** A turn is long enough to include the flushes of its own usage. */
  @Override
  public Schedule schedule() {
    return new Schedule(5, Duration.ofSeconds(6), Duration.ofSeconds(60));
  }

  @Override
  public List<String> parts(Options options) {
    return List.of(BY_HEADER.name(), BY_API_KEY.name());
  }

  @Override
  public void run(Workspace workspace, Options options, Report report)
      throws IOException, InterruptedException {
    var contenders = new Contenders(workspace, options);
    try (var data = new CustomerData(contenders.redis().server())) {
      data.addConsumers(CONSUMERS);
      data.addUsage(INVOICED, MONTH);
    }
    List<Case> cases = List.of(BY_HEADER, BY_API_KEY);
    GatewayConfig config =
        contenders.configFor(cases).withHeapMb(HEAP_MB).with("sluice.admin.token", ADMIN_TOKEN);
    Testbed testbed = contenders.startSluice(SLUICE, config, cases);
    report.table("Customers: set-up", Environment.describe(workspace, testbed, List.of(this)));

    Results<Case, Sample> results = contenders.run(cases, options.schedule(this));
    report.table("Customers: speed", Sample.table(results));
    report.atLeast(
        0.9,
        "API key, plan and usage: req/s against a header key",
        results.ratioByRound(BY_API_KEY, BY_HEADER, Sample::requestsPerSecond));
    // The first export meets cold code, and makes the JIT compile some of the traffic's again.
    var table =
        new Table(
            "export", "seconds", "traffic's req/s", "its p99 ms", "Redis's slowest command ms");
    Duration first = export("first", testbed, table);
    testbed.warmUp(List.of(BY_API_KEY), options.schedule(this).warmUp().dividedBy(4));
    export("second", testbed, table);
    report.table("Customers: a month's CSV under load", table);
    report.atMost(
        10, "seconds for the CSV of " + number(INVOICED) + " customers", first.toMillis() / 1e3);
    report.atMost(HEAP_MB / 2.0, "live heap afterwards, MB", testbed.profiler().liveHeapMb());
  }

  /** Exports a month while the traffic goes on, and returns how long that took. */
  private static Duration export(String name, Testbed testbed, Table table)
      throws IOException, InterruptedException {
    RedisServer redis = testbed.redis().server();
    redis.cli("config", "set", "slowlog-log-slower-than", 1_000, "slowlog-max-len", 10_000);
    redis.cli("slowlog", "reset");
    CompletableFuture<Http.Reply> export =
        CompletableFuture.supplyAsync(
            () ->
                Http.to(testbed.gateway().managementPort())
                    .get(
                        "/actuator/sluice/usage?period=" + MONTH,
                        "Authorization",
                        "Bearer " + ADMIN_TOKEN,
                        "Accept",
                        "text/csv"));
    Sample traffic = testbed.measure(BY_API_KEY, Duration.ofSeconds(4));
    Http.Reply csv = export.join();
    if (csv.text().lines().count() != INVOICED + 1) {
      throw new InvalidRunException("the export has not a line for each customer: " + csv);
    }
    table.row(
        name,
        number(csv.took().toMillis() / 1e3),
        number(traffic.requestsPerSecond()),
        number(traffic.p99Millis()),
        number(testbed.redis().slowestLogged().toNanos() / 1e6));
    return csv.took();
  }
}
