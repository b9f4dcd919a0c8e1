package dev.sluice.bench;

/** One case in one round: what the client saw, and what it cost the servers. */
record Sample(Tally tally, Work work) {
  double requestsPerSecond() {
    return tally.requestsPerSecond();
  }

  double p99Millis() {
    return tally.p99().toNanos() / 1e6;
  }

  double gatewayMicrosPerRequest() {
    return work.gatewayCpu().toNanos() / 1e3 / tally.requests();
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
