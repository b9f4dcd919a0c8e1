package dev.sluice.internal.activity;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Mono;

/** The latest refusal under each id. A full pool drops its oldest. */
interface RefusalStore {
  int CAPACITY = 10_000;
  Duration RETENTION = Duration.ofDays(7);

  /** Kept apart, so that a flood of anonymous requests cannot displace a customer's refusal. */
  enum Pool {
    VERIFIED,
    ANONYMOUS
  }

  /** Keeps each refusal unless a later one has its id. So a batch may be sent again. */
  Mono<Void> put(Pool pool, Map<String, Refusal> byId);

  /** Those of the ids that the pool has. */
  Mono<Map<String, Refusal>> get(Pool pool, List<String> ids);
}
