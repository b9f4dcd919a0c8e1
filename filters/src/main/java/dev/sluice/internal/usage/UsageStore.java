package dev.sluice.internal.usage;

import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.List;
import reactor.core.publisher.Mono;

/** Keeps usage, by month and shard. An instance serves one process's batches. */
interface UsageStore {
  int RETENTION_DAYS = 400;

  /** A row's month. */
  record StoredRow(RowId id, String sortKey, DailyCounts days) {
    StoredRow(RowId id, DailyCounts days) {
      this(id, id.sortKey(), days);
    }
  }

  /** A month is kept whole, until its last day is old enough. */
  static Instant expiryOf(YearMonth month) {
    return month
        .atEndOfMonth()
        .plusDays(1 + RETENTION_DAYS)
        .atStartOfDay(ZoneOffset.UTC)
        .toInstant();
  }

  /**
   * Applies the batch, unless it has been applied. After a failure it must be sent again before the
   * shard's next one.
   */
  Mono<Void> add(Batch batch);

  /** The shard's first rows after the given one, by {@link RowId#sortKey}. */
  Mono<List<StoredRow>> read(YearMonth month, int shard, RowId after, int limit);
}
