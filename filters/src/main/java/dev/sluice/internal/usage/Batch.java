package dev.sluice.internal.usage;

import java.time.LocalDate;
import java.time.YearMonth;
import java.util.List;

/**
 * Changes to one shard's rows in one month, which a store applies all together and at most once.
 *
 * @param sequence rises with each batch that this process makes for the shard
 */
record Batch(int shard, long sequence, YearMonth month, List<Change> changes) {
  /** It bounds the time for which a script occupies Redis. */
  static final int MAX_CHANGES = 200;

  record Change(RowId row, LocalDate day, Counts counts) {}
}
