package dev.sluice.bench;

import java.io.IOException;
import java.time.Duration;

/** The load generator. One thread of it is enough to saturate a JVM gateway. */
final class Wrk {
  private static final Duration ONCE_EACH_TIMEOUT = Duration.ofMinutes(10);

  private final Workspace workspace;

  Wrk(Workspace workspace) {
    this.workspace = workspace;
  }

  Tally send(String url, Traffic traffic, Duration span) throws IOException, InterruptedException {
    return Tally.parse(run("traffic.lua", url, traffic, span));
  }

  /** Sends exactly one request for each user, and fails unless all are admitted. */
  void sendOnceEach(String url, Traffic traffic) throws IOException, InterruptedException {
    run("once-each.lua", url, traffic, ONCE_EACH_TIMEOUT);
  }

  private String run(String script, String url, Traffic traffic, Duration span)
      throws IOException, InterruptedException {
    Workspace.Outcome outcome =
        workspace.run(
            "wrk",
            "--threads=1",
            "--connections=" + traffic.connections(),
            "--duration=" + span.toSeconds(),
            "--timeout=10",
            "--script=" + workspace.write(script, Workspace.resource(script)),
            url,
            "--",
            traffic.prefix(),
            String.valueOf(traffic.users()),
            String.valueOf(traffic.skew()),
            traffic.kind().name());
    if (outcome.status() != 0) {
      throw new InvalidRunException("wrk failed on " + url + ":\n" + outcome.output());
    }
    return outcome.output();
  }
}
