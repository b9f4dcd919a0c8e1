package dev.sluice.bench.harness;

import static dev.sluice.bench.report.NumberFormats.number;
import static dev.sluice.bench.report.NumberFormats.percent;

import dev.sluice.bench.report.Results;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.tools.WrkResult;

/** One case in one round: what the client saw, and what it cost the servers. */
public record Sample(WrkResult wrkResult, ResourceUsage work) {
  /** With fewer scripts a request, Redis's CPU is mostly its housekeeping. */
  private static final double RARE_CALLS = 0.01;

  public static Table table(Results<Case, Sample> results) {
    var table =
        new Table(
            "case",
            "req/s",
            "spread",
            "p99 ms",
            "gateway CPU us/req",
            "Redis CPU us/req",
            "scripts/req",
            "scripts/s",
            "Redis CPU us/script");
    for (Case row : results.cases()) {
      table.row(
          row.name(),
          number(results.median(row, Sample::requestsPerSecond)),
          percent(results.spread(row, Sample::requestsPerSecond)),
          number(results.median(row, Sample::p99Millis)),
          number(results.median(row, Sample::gatewayMicrosPerRequest)),
          number(results.median(row, Sample::redisMicrosPerRequest)),
          number(results.median(row, Sample::callsPerRequest)),
          number(results.median(row, Sample::callsPerSecond)),
          results.median(row, Sample::callsPerRequest) < RARE_CALLS
              ? ""
              : number(results.median(row, Sample::redisMicrosPerCall)));
    }
    return table;
  }

  public double requestsPerSecond() {
    return wrkResult.requestsPerSecond();
  }

  public double medianMicros() {
    return wrkResult.p50().toNanos() / 1e3;
  }

  public double p99Millis() {
    return wrkResult.p99().toNanos() / 1e6;
  }

  public double gatewayMicrosPerRequest() {
    return work.cpu().toNanos() / 1e3 / wrkResult.requests();
  }

  public double redisMicrosPerRequest() {
    return work.redisCpu().toNanos() / 1e3 / wrkResult.requests();
  }

  double redisMicrosPerCall() {
    return work.redisCpu().toNanos() / 1e3 / work.scriptCalls();
  }

  public double callsPerRequest() {
    return (double) work.scriptCalls() / wrkResult.requests();
  }

  public double callsPerSecond() {
    return work.scriptCalls() / wrkResult.seconds();
  }
}
