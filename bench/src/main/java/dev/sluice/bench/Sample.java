package dev.sluice.bench;

import static dev.sluice.bench.Figures.number;
import static dev.sluice.bench.Figures.percent;

/** One case in one round: what the client saw, and what it cost the servers. */
record Sample(Tally tally, Work work) {
  static Table table(Results<Case, Sample> results) {
    var table =
        new Table(
            "case",
            "req/s",
            "spread",
            "p99 ms",
            "gateway CPU us/req",
            "Redis CPU us/req",
            "scripts/req",
            "scripts/s");
    for (Case row : results.cases()) {
      table.row(
          row.name(),
          number(results.median(row, Sample::requestsPerSecond)),
          percent(results.spread(row, Sample::requestsPerSecond)),
          number(results.median(row, Sample::p99Millis)),
          number(results.median(row, Sample::gatewayMicrosPerRequest)),
          number(results.median(row, Sample::redisMicrosPerRequest)),
          number(results.median(row, Sample::callsPerRequest)),
          number(results.median(row, Sample::callsPerSecond)));
    }
    return table;
  }

  double requestsPerSecond() {
    return tally.requestsPerSecond();
  }

  double p99Millis() {
    return tally.p99().toNanos() / 1e6;
  }

  double gatewayMicrosPerRequest() {
    return work.jvmCpu().toNanos() / 1e3 / tally.requests();
  }

  double redisMicrosPerRequest() {
    return work.redisCpu().toNanos() / 1e3 / tally.requests();
  }

  double callsPerRequest() {
    return (double) work.scriptCalls() / tally.requests();
  }

  double callsPerSecond() {
    return work.scriptCalls() / tally.seconds();
  }
}
