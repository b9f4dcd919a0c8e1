package dev.sluice.internal.usage;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import java.time.Instant;
import java.time.YearMonth;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import reactor.core.publisher.Mono;

/** Usage in this process. When it is full it refuses batches, as a full Redis does. */
final class MemoryUsageStore implements UsageStore {
  private static final int BYTES_PER_ROW = 300;

  private record Partition(YearMonth month, int shard) {}

  private static final class Rows {
    final NavigableMap<String, StoredRow> bySortKey = new TreeMap<>();
    long lastSequence;
    long bytes;

    void add(Batch.Change change) {
      StoredRow old = bySortKey.get(change.row().sortKey());
      DailyCounts days = old == null ? DailyCounts.NONE : old.days();
      StoredRow row =
          new StoredRow(change.row(), days.plus(change.day().getDayOfMonth(), change.counts()));
      bySortKey.put(row.sortKey(), row);
      bytes += bytesOf(row) - (old == null ? 0 : bytesOf(old));
    }

    /** The id is held as itself, as the row's sort key and as the map's. */
    private static long bytesOf(StoredRow row) {
      return BYTES_PER_ROW + 3L * row.sortKey().length() + row.days().text().length();
    }
  }

  private final Map<Partition, Rows> partitions = new HashMap<>();
  private final Time time;
  private final long capacityBytes;

  MemoryUsageStore(Time time, long capacityBytes) {
    this.time = time;
    this.capacityBytes = capacityBytes;
  }

  @Override
  public Mono<Void> add(Batch batch) {
    return Mono.fromRunnable(() -> addNow(batch));
  }

  @Override
  public Mono<List<StoredRow>> read(YearMonth month, int shard, RowId after, int limit) {
    return Mono.fromSupplier(() -> readNow(new Partition(month, shard), after, limit));
  }

  private synchronized void addNow(Batch batch) {
    partitions.keySet().removeIf(this::hasExpired);
    Rows rows =
        partitions.computeIfAbsent(new Partition(batch.month(), batch.shard()), same -> new Rows());
    if (batch.sequence() <= rows.lastSequence) {
      return;
    }
    if (partitions.values().stream().mapToLong(each -> each.bytes).sum() >= capacityBytes) {
      throw StoreUnavailableException.rejected("The memory store has no room for more usage.");
    }
    batch.changes().forEach(rows::add);
    rows.lastSequence = batch.sequence();
  }

  private synchronized List<StoredRow> readNow(Partition partition, RowId after, int limit) {
    Rows rows = partitions.get(partition);
    return rows == null || hasExpired(partition)
        ? List.of()
        : rows.bySortKey.tailMap(after.sortKey(), false).values().stream().limit(limit).toList();
  }

  private boolean hasExpired(Partition partition) {
    Instant now = time.wallClock().instant();
    return !now.isBefore(UsageStore.expiryOf(partition.month));
  }
}
