package dev.sluice.bench;

import java.time.Duration;

/** What the servers have spent. */
record Work(Duration gatewayCpu, Duration redisCpu, long scriptCalls) {
  Work since(Work earlier) {
    return new Work(
        gatewayCpu.minus(earlier.gatewayCpu),
        redisCpu.minus(earlier.redisCpu),
        scriptCalls - earlier.scriptCalls);
  }
}
