package dev.sluice.core.internal.redis;

import dev.sluice.core.StoreUnavailableException;

/**
 * What Redis's memory is used for. Each use stops at its own share of {@code maxmemory}, so the
 * less important cannot crowd out the more important. The last tenth is for locks and counts.
 */
public enum MemoryUse {
  /** On a server without a maxmemory, it stops at its share of 1 GB. */
  CACHE(50, 1L << 30, "cached responses"),
  JOBS(70, Long.MAX_VALUE, "jobs"),
  RECORDS(90, Long.MAX_VALUE, "idempotency keys, codes or consumers");

  private final int percent;
  private final long assumedMaxBytes;
  private final String stopped;

  MemoryUse(int percent, long assumedMaxBytes, String items) {
    this.percent = percent;
    this.assumedMaxBytes = assumedMaxBytes;
    this.stopped =
        "Redis is over %d%% of its maxmemory, and takes no new %s.".formatted(percent, items);
  }

  /** {@code maxBytes} is 0 for a server without a maxmemory. */
  public boolean fits(long usedBytes, long maxBytes) {
    return usedBytes < percent / 100.0 * (maxBytes > 0 ? maxBytes : assumedMaxBytes);
  }

  /** A sentence that says what has stopped. */
  public String stopped() {
    return stopped;
  }

  public StoreUnavailableException exhausted() {
    return StoreUnavailableException.rejected(stopped + " Try again later.");
  }
}
