package dev.sluice.internal.usage;

import java.time.LocalDate;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One shard's usage that the store has not yet confirmed.
 *
 * <p>Requests add to open sums, one for each row and day. A flush moves the oldest sums into a
 * batch, which never changes again and is offered until it is confirmed. Both happen under one
 * lock, so each addition is in exactly one batch.
 */
final class UsageBuffer {
  private static final int BYTES_PER_SUM = 240;

  private record RowDay(RowId row, LocalDate day) {
    long bytes() {
      return BYTES_PER_SUM + (long) Character.BYTES * row.user().length();
    }
  }

  private final int shard;
  private final long capacityBytes;
  private final Map<RowDay, Counts> open = new LinkedHashMap<>();
  private long bytes;
  private long sequence;
  private @Nullable Batch unconfirmed;

  /** The attempts to send {@link #unconfirmed}, less those that surely had no effect. */
  private int possibleWrites;

  UsageBuffer(int shard, long capacityBytes) {
    this.shard = shard;
    this.capacityBytes = capacityBytes;
  }

  /**
   * Returns false, and adds nothing, if the buffer is full and has no sum to add to. A correction
   * is always taken: there are no more of those than requests in progress.
   */
  synchronized boolean add(RowId row, LocalDate day, Counts counts, boolean correction) {
    RowDay key = new RowDay(row, day);
    if (open.computeIfPresent(key, (same, sum) -> sum.plus(counts)) == null) {
      if (bytes >= capacityBytes && !correction) {
        return false;
      }
      open.put(key, counts);
      bytes += key.bytes();
    }
    return true;
  }

  /** The batch that awaits confirmation, or else a new one; null if there is nothing to store. */
  synchronized @Nullable Batch nextBatch() {
    if (unconfirmed == null && !open.isEmpty()) {
      unconfirmed = takeOldest();
      possibleWrites = 0;
    }
    possibleWrites++;
    return unconfirmed;
  }

  private Batch takeOldest() {
    YearMonth month = YearMonth.from(open.keySet().iterator().next().day);
    List<Batch.Change> changes = new ArrayList<>();
    Iterator<Map.Entry<RowDay, Counts>> sums = open.entrySet().iterator();
    while (sums.hasNext() && changes.size() < Batch.MAX_CHANGES) {
      Map.Entry<RowDay, Counts> sum = sums.next();
      RowDay key = sum.getKey();
      if (!YearMonth.from(key.day).equals(month)) {
        break;
      }
      changes.add(new Batch.Change(key.row, key.day, sum.getValue()));
      bytes -= key.bytes();
      sums.remove();
    }
    return new Batch(shard, ++sequence, month, changes);
  }

  synchronized void confirm(Batch batch) {
    if (batch.sequence() == sequence) {
      unconfirmed = null;
    }
  }

  /** An attempt to send the batch has failed without reaching the store's data. */
  synchronized void notWritten(Batch batch) {
    if (batch.sequence() == sequence) {
      possibleWrites--;
    }
  }

  /** The number of sums, open or in a batch. */
  synchronized int size() {
    return open.size() + (unconfirmed == null ? 0 : unconfirmed.changes().size());
  }

  /** Shows each sum that is held, and whether the store may have it although it has not said so. */
  synchronized void forEach(BiConsumer<Batch.Change, Boolean> action) {
    if (unconfirmed != null) {
      unconfirmed.changes().forEach(change -> action.accept(change, possibleWrites > 0));
    }
    open.forEach((key, sum) -> action.accept(new Batch.Change(key.row, key.day, sum), false));
  }
}
