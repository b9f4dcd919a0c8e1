package dev.sluice.bench;

import java.time.Duration;

/** What the JVM under test and Redis have spent. */
record Work(Duration jvmCpu, Duration redisCpu, long scriptCalls) {
  Work since(Work earlier) {
    return new Work(
        jvmCpu.minus(earlier.jvmCpu),
        redisCpu.minus(earlier.redisCpu),
        scriptCalls - earlier.scriptCalls);
  }
}
