package dev.sluice.internal.usage;

import dev.sluice.internal.usage.UsageStore.StoredRow;
import java.time.YearMonth;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Reads a month's shards as one sorted stream, by a k-way merge.
 *
 * <p>Each shard is read from the id of its last row, and rows are never removed from a month. So a
 * row that existed at the start comes exactly once, whatever is added meanwhile. Only one read is
 * in progress at a time, and only on demand: unlike {@link Flux#mergeComparing}, it never puts a
 * burst of scripts ahead of the traffic's.
 */
final class SortedRows {
  private static final int MAX_ROWS_PER_STEP = 500;

  private static final class Cursor {
    final int shard;
    final Deque<StoredRow> rows = new ArrayDeque<>();
    RowId after;
    boolean atEnd;

    Cursor(int shard, RowId after) {
      this.shard = shard;
      this.after = after;
    }
  }

  private final UsageStore store;
  private final YearMonth month;
  private final int rowsPerRead;
  private final Queue<Cursor> toRead = new ArrayDeque<>();
  private final Queue<Cursor> ready =
      new PriorityQueue<>(Comparator.comparing(cursor -> cursor.rows.getFirst().sortKey()));

  private SortedRows(UsageStore store, YearMonth month, int rowsPerRead) {
    this.store = store;
    this.month = month;
    this.rowsPerRead = rowsPerRead;
  }

  /** It holds up to {@code rowsPerRead} rows of each shard. */
  static Flux<StoredRow> of(
      UsageStore store, YearMonth month, List<Integer> shards, RowId after, int rowsPerRead) {
    return Flux.defer(
        () -> {
          SortedRows merge = new SortedRows(store, month, rowsPerRead);
          shards.forEach(shard -> merge.toRead.add(new Cursor(shard, after)));
          return Mono.defer(merge::step)
              .repeat(merge::hasMore)
              .concatMapIterable(Function.identity(), 1);
        });
  }

  private boolean hasMore() {
    return !toRead.isEmpty() || !ready.isEmpty();
  }

  private Mono<List<StoredRow>> step() {
    Cursor cursor = toRead.poll();
    if (cursor == null) {
      return Mono.just(takeSmallest());
    }
    return store
        .read(month, cursor.shard, cursor.after, rowsPerRead)
        .doOnNext(
            rows -> {
              cursor.rows.addAll(rows);
              cursor.atEnd = rows.size() < rowsPerRead;
              requeue(cursor);
            })
        .then(Mono.empty());
  }

  /** It stops when a shard must be read, since that shard's next row may be the smallest. */
  private List<StoredRow> takeSmallest() {
    List<StoredRow> taken = new ArrayList<>();
    while (toRead.isEmpty() && !ready.isEmpty() && taken.size() < MAX_ROWS_PER_STEP) {
      Cursor cursor = ready.remove();
      StoredRow row = cursor.rows.removeFirst();
      taken.add(row);
      cursor.after = row.id();
      requeue(cursor);
    }
    return taken;
  }

  private void requeue(Cursor cursor) {
    if (!cursor.rows.isEmpty()) {
      ready.add(cursor);
    } else if (!cursor.atEnd) {
      toRead.add(cursor);
    }
  }
}
