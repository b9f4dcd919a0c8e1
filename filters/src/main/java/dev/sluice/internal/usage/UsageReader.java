package dev.sluice.internal.usage;

import dev.sluice.internal.usage.UsageStore.StoredRow;
import java.util.Comparator;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Reads a period's rows, sorted by user and name. */
record UsageReader(UsageStore store) {
  static final RowId START = RowId.before("");

  private static final int MIN_ROWS_PER_READ = 16;

  /** The merge holds so many rows of each shard, and the garbage collector must copy them all. */
  private static final int MAX_ROWS_PER_READ = 128;

  private static final List<Integer> ALL_SHARDS = IntStream.range(0, RowId.SHARDS).boxed().toList();
  private static final BinaryOperator<RowId> LATER =
      BinaryOperator.maxBy(Comparator.comparing(RowId::sortKey));

  /** The first {@code limit} rows after the given one, of one user or of all. */
  Flux<UsageRow> rows(UsagePeriod period, @Nullable String user, RowId after, long limit) {
    return (user == null ? ofAll(period, after, limit) : ofUser(period, user, after))
        .publishOn(Schedulers.boundedElastic()) // Decoding a month would hold up an event loop.
        .map(stored -> new UsageRow(stored, period))
        .filter(row -> !row.total().isZero())
        .take(limit);
  }

  private Flux<StoredRow> ofAll(UsagePeriod period, RowId after, long limit) {
    int rowsPerRead = (int) Math.min(MAX_ROWS_PER_READ, MIN_ROWS_PER_READ + limit / RowId.SHARDS);
    return SortedRows.of(store, period.month(), ALL_SHARDS, after, rowsPerRead);
  }

  private Flux<StoredRow> ofUser(UsagePeriod period, String user, RowId after) {
    RowId first = RowId.before(user);
    String prefix = first.sortKey();
    List<Integer> shard = List.of(RowId.shardOf(user));
    return SortedRows.of(store, period.month(), shard, LATER.apply(first, after), MIN_ROWS_PER_READ)
        .takeWhile(row -> row.sortKey().startsWith(prefix))
        .filter(row -> row.id().user().equals(user));
  }
}
