package dev.sluice.bench.harness;

import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Nginx;
import dev.sluice.bench.tools.RedisStats;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.bench.tools.Wrk;
import dev.sluice.bench.tools.WrkResult;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** wrk, one gateway, one Redis, the upstream, and nginx as a rival of the gateway. */
public record Testbed(
    Options options,
    Wrk wrk,
    Gateway gateway,
    RedisStats redis,
    Nginx upstream,
    NginxProxy nginx,
    Profiler profiler) {
  private static final Duration WARM_UP_TURN = Duration.ofSeconds(1);

  /** Lets the requests that wrk abandoned when it stopped run to their end. */
  private static final Duration DRAIN = Duration.ofMillis(100);

  public static Testbed start(Workspace workspace, Options options, List<Route> routes, int heapMb)
      throws IOException, InterruptedException {
    System.err.println("Starting Redis, nginx and the gateway");
    RedisStats redis = RedisStats.start(workspace);
    Nginx upstream = Nginx.start(workspace);
    List<Route> own = routes.stream().filter(route -> !NginxProxy.serves(route)).toList();
    var config = new GatewayConfig(own, upstream.url(), redis.server().settings(), heapMb);
    var gateway = Gateway.start(workspace, config, options);
    return new Testbed(
        options,
        new Wrk(workspace),
        gateway,
        redis,
        upstream,
        NginxProxy.startLimiter(workspace, upstream),
        new Profiler(workspace, gateway));
  }

  /** Takes the cases in short turns, so that the JIT compiles for all of them alike. */
  public void warmUp(List<Case> all, Duration length) throws IOException, InterruptedException {
    List<Case> cases = all.stream().filter(one -> !NginxProxy.serves(one.route())).toList();
    System.err.println("Warming up for " + length.toSeconds() + " s");
    Instant end = Instant.now().plus(length);
    Instant quiet = Instant.now();
    for (int turn = 0; !cases.isEmpty() && Instant.now().isBefore(end); turn++) {
      Case next = cases.get(turn % cases.size());
      WrkResult wrkResult = wrk.send(gateway.url(next.route()), next.traffic(), WARM_UP_TURN);
      if (!next.answers().allow(wrkResult)) {
        throw unexpectedStatuses(next, wrkResult);
      }
      Instant over = Instant.now().plus(DRAIN).plus(next.coolDown());
      quiet = over.isAfter(quiet) ? over : quiet;
    }
    Thread.sleep(Math.max(0, Duration.between(Instant.now(), quiet).toMillis()));
  }

  /** Runs one case. What the servers do during its cool-down is charged to it, not to the next. */
  public Sample measure(Case measured, Duration span) throws IOException, InterruptedException {
    ProxyProcess proxy = proxyOf(measured);
    ResourceUsage before = work(proxy);
    WrkResult wrkResult = wrk.send(proxy.url(measured.route()), measured.traffic(), span);
    if (!measured.answers().match(wrkResult)) {
      throw unexpectedStatuses(measured, wrkResult);
    }
    Thread.sleep(DRAIN.plus(measured.coolDown()).toMillis());
    return new Sample(wrkResult, work(proxy).since(before));
  }

  /** Runs once more, under JFR, those of the cases that the command line asks it for. */
  public void profile(List<Case> cases) throws IOException, InterruptedException {
    for (Case next : cases) {
      if (options.profiles(next) && !NginxProxy.serves(next.route())) {
        profiler.record(next, this::measure);
      }
    }
  }

  public ResourceUsage work() {
    return work(gateway);
  }

  private ResourceUsage work(ProxyProcess proxy) {
    return new ResourceUsage(proxy.cpu(), redis.cpu(), redis.server().scriptCalls());
  }

  private ProxyProcess proxyOf(Case measured) {
    return NginxProxy.serves(measured.route()) ? nginx : gateway;
  }

  private InvalidRunException unexpectedStatuses(Case failed, WrkResult wrkResult)
      throws IOException {
    return new InvalidRunException(
        "%s: %s. Its log ends:\n%s"
            .formatted(
                failed.name(), failed.answers().mismatch(wrkResult), proxyOf(failed).endOfLog()));
  }
}
