package dev.sluice.bench.gateway;

import static dev.sluice.bench.report.NumberFormats.number;

import dev.sluice.bench.harness.Environment;
import dev.sluice.bench.harness.Gateway;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Redis scripts a request, when slow users with everyday limits are dealt over several gateways.
 */
public final class FleetSuite implements StandaloneSuite {
  private static final int GATEWAYS = 4;
  private static final int USERS = 200;
  private static final int REQUESTS_PER_SECOND = 2 * USERS;
  private static final int HEAP_MB = 256;
  private static final Route ROUTE = Route.sluice("fleet", "600/min, 100000/day");

  @Override
  public String name() {
    return "fleet";
  }

  /** The warm-up lets leases reach their steady size. No speed is measured. */
  @Override
  public Schedule schedule() {
    return new Schedule(2, Duration.ofSeconds(30), Duration.ofSeconds(30));
  }

  @Override
  public void run(Workspace workspace, Options options, Report report)
      throws IOException, InterruptedException {
    var contenders = new Contenders(workspace, options);
    GatewayConfig config =
        contenders.configFor(List.of()).withRoutes(List.of(ROUTE)).withHeapMb(HEAP_MB);
    List<Gateway> gateways = new ArrayList<>();
    for (int i = 0; i < GATEWAYS; i++) {
      gateways.add(
          Gateway.startJar(workspace, "gateway-" + i, Gateway.SERVICE_JAR, config, options));
    }
    Schedule schedule = options.schedule(this);
    report.table("Fleet: set-up", Environment.describe(workspace, contenders.redis(), schedule));

    var random = new Random(1);
    send(gateways, schedule.warmUp(), random);
    RedisServer redis = contenders.redis().server();
    Results<Route, Double> results =
        schedule.alternate(
            List.of(ROUTE),
            (route, span) -> {
              long before = redis.scriptCalls();
              long requests = send(gateways, span, random);
              return (double) (redis.scriptCalls() - before) / requests;
            });
    report.atMost(
        0.2,
        "%s users at 2/s on %d gateways: scripts a request".formatted(number(USERS), GATEWAYS),
        results.rounds(ROUTE, scripts -> scripts));
  }

  /** Sends each user's next request to a random gateway, at a steady pace. Returns how many. */
  private static long send(List<Gateway> gateways, Duration span, Random random) {
    long requests = span.toSeconds() * REQUESTS_PER_SECOND;
    long startNanos = System.nanoTime();
    for (long sent = 0; sent < requests; sent++) {
      long dueNanos = startNanos + TimeUnit.SECONDS.toNanos(sent) / REQUESTS_PER_SECOND;
      LockSupport.parkNanos(dueNanos - System.nanoTime());
      gateways.get(random.nextInt(gateways.size())).admit(ROUTE, "user-" + sent % USERS);
    }
    return requests;
  }
}
