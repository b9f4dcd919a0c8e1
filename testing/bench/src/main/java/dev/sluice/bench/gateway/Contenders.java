package dev.sluice.bench.gateway;

import static java.util.Objects.requireNonNull;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.Gateway;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.NginxProxy;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Profiler;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.harness.Sample;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.tools.Nginx;
import dev.sluice.bench.tools.RedisStats;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.bench.tools.Wrk;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Proxies that take turns under one wrk, before one Redis and one upstream. */
final class Contenders {
  static final String SLUICE = "Sluice";

  private final Workspace workspace;
  private final Options options;
  private final Wrk wrk;
  private final RedisStats redis;
  private final Nginx upstream;
  private final NginxProxy limitReq;
  private final Map<Case, Testbed> testbeds = new HashMap<>();
  private final Set<Case> leasing = new HashSet<>();
  private Instant leasesReturnedAt = Instant.EPOCH;

  Contenders(Workspace workspace, Options options) throws IOException, InterruptedException {
    System.err.println("Starting Redis, nginx and the gateways");
    this.workspace = workspace;
    this.options = options;
    this.wrk = new Wrk(workspace);
    this.redis = RedisStats.start(workspace);
    this.upstream = Nginx.start(workspace);
    this.limitReq = NginxProxy.startLimiter(workspace, upstream);
  }

  RedisStats redis() {
    return redis;
  }

  Nginx upstream() {
    return upstream;
  }

  /** A configuration with these cases' routes, on the shared Redis and upstream. */
  GatewayConfig configFor(List<Case> cases) {
    return new GatewayConfig(
        cases.stream()
            .map(Case::route)
            .filter(route -> !NginxProxy.serves(route))
            .distinct()
            .toList(),
        upstream.url(),
        redis.server().settings(),
        Gateway.HEAP_MB);
  }

  /** Starts the service's jar for these cases. */
  Testbed startSluice(String name, GatewayConfig config, List<Case> cases)
      throws IOException, InterruptedException {
    return assign(cases, Gateway.startJar(workspace, name, Gateway.SERVICE_JAR, config, options));
  }

  /** Cases on nginx's routes go to limit_req. */
  Testbed assign(List<Case> cases, Gateway gateway) {
    return assign(cases, gateway, limitReq);
  }

  Testbed assign(List<Case> cases, Gateway gateway, NginxProxy nginx) {
    var testbed =
        new Testbed(
            options, wrk, gateway, redis, upstream, nginx, new Profiler(workspace, gateway));
    cases.forEach(each -> testbeds.put(each, testbed));
    return testbed;
  }

  /** Warms up each gateway in turn, measures the cases, and profiles those that are asked for. */
  Results<Case, Sample> run(List<Case> cases, Schedule schedule)
      throws IOException, InterruptedException {
    Map<Gateway, List<Case>> byGateway =
        cases.stream()
            .collect(
                Collectors.groupingBy(
                    each -> testbedOf(each).gateway(), LinkedHashMap::new, Collectors.toList()));
    for (List<Case> own : byGateway.values()) {
      testbedOf(own.get(0)).warmUp(own, schedule.warmUp());
      own.forEach(this::noteLeases);
    }
    Results<Case, Sample> results = schedule.alternate(cases, this::measure);
    for (Case each : cases) {
      testbedOf(each).profile(List.of(each));
    }
    return results;
  }

  /**
   * After a turn with many keys, Sluice returns leases for a while. That work may fall into its own
   * next turn with many keys, but into no other case's.
   */
  private Sample measure(Case next, Duration span) throws IOException, InterruptedException {
    if (!leasing.contains(next)) {
      Thread.sleep(Math.max(0, Duration.between(Instant.now(), leasesReturnedAt).toMillis()));
    }
    Sample sample = testbedOf(next).measure(next, span);
    noteLeases(next);
    return sample;
  }

  private void noteLeases(Case ended) {
    if (leasing.contains(ended)) {
      leasesReturnedAt = Instant.now().plus(Route.LEASE_RETURN_DELAY);
    }
  }

  /** Names the cases that leave many leases behind. */
  void expectLeasesFrom(List<Case> cases) {
    leasing.addAll(cases);
  }

  private Testbed testbedOf(Case measured) {
    return requireNonNull(testbeds.get(measured), measured.name());
  }
}
