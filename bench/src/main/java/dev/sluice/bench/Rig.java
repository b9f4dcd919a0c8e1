package dev.sluice.bench;

import dev.sluice.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** wrk, one gateway, one Redis and the upstream, which all suites of a run share. */
record Rig(Options options, Wrk wrk, Gateway gateway, Redis redis) {
  private static final Duration WARM_UP_TURN = Duration.ofSeconds(1);

  /** Lets the requests that wrk abandoned when it stopped run to their end. */
  private static final Duration DRAIN = Duration.ofMillis(100);

  static Rig start(Workspace workspace, Options options) throws IOException, InterruptedException {
    System.err.println("Starting Redis, nginx and the gateway");
    var redis = RedisServer.startLocal();
    workspace.onClose(redis::close);
    List<Route> routes = options.suites().stream().flatMap(Rig::routes).distinct().toList();
    var gateway = Gateway.start(workspace, routes, Nginx.start(workspace), redis.settings());
    return new Rig(options, new Wrk(workspace), gateway, new Redis(redis));
  }

  private static Stream<Route> routes(Suite suite) {
    return Stream.concat(suite.cases().stream().map(Case::route), suite.coldRoutes().stream());
  }

  /** Takes the cases in short turns, so that the JIT compiles for all of them alike. */
  void warmUp() throws IOException, InterruptedException {
    List<Case> cases = options.suites().stream().flatMap(suite -> suite.cases().stream()).toList();
    System.err.println("Warming up for " + options.warmUp().toSeconds() + " s");
    Instant end = Instant.now().plus(options.warmUp());
    Instant quiet = Instant.now();
    for (int turn = 0; Instant.now().isBefore(end); turn++) {
      Case next = cases.get(turn % cases.size());
      Tally tally = wrk.send(gateway.url(next.route()), next.traffic(), WARM_UP_TURN);
      if (!next.answers().allow(tally)) {
        throw wrongAnswers(next, tally);
      }
      Instant over = Instant.now().plus(DRAIN).plus(next.aftermath());
      quiet = over.isAfter(quiet) ? over : quiet;
    }
    Thread.sleep(Math.max(0, Duration.between(Instant.now(), quiet).toMillis()));
  }

  /**
   * Measures each case once a round. Every other round runs backwards, so that a machine that
   * speeds up or slows down favours no case.
   */
  Results alternate(List<Case> cases) throws IOException, InterruptedException {
    var results = new Results();
    for (int round = 1; round <= options.rounds(); round++) {
      System.err.println("Round " + round + " of " + options.rounds());
      for (int i = 0; i < cases.size(); i++) {
        Case next = cases.get(round % 2 == 1 ? i : cases.size() - 1 - i);
        results.add(next, measure(next, options.span()));
      }
    }
    return results;
  }

  /** Runs one case. What the servers do in its aftermath is charged to it, not to the next. */
  Sample measure(Case measured, Duration span) throws IOException, InterruptedException {
    Work before = work();
    Tally tally = wrk.send(gateway.url(measured.route()), measured.traffic(), span);
    if (!measured.answers().match(tally)) {
      throw wrongAnswers(measured, tally);
    }
    Thread.sleep(DRAIN.plus(measured.aftermath()).toMillis());
    return new Sample(tally, work().since(before));
  }

  private Work work() {
    return new Work(gateway.cpu(), redis.cpu(), redis.server().scriptCalls());
  }

  private InvalidRunException wrongAnswers(Case failed, Tally tally) throws IOException {
    return new InvalidRunException(
        "%s: %s. The gateway's log ends:\n%s"
            .formatted(failed.name(), failed.answers().mismatch(tally), gateway.endOfLog()));
  }
}
