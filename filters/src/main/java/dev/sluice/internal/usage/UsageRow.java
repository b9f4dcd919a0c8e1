package dev.sluice.internal.usage;

import java.time.LocalDate;
import java.util.List;

/** What a user has used under one name in a period. */
final class UsageRow {
  record Day(LocalDate date, Counts counts) {}

  private final UsageStore.StoredRow stored;
  private final UsagePeriod period;
  private Counts total = Counts.ZERO;

  UsageRow(UsageStore.StoredRow stored, UsagePeriod period) {
    this.stored = stored;
    this.period = period;
    stored.days().forEach(this::addToTotal);
  }

  private void addToTotal(Counts counts, int day) {
    if (period.includes(day)) {
      total = total.plus(counts.atLeastZero());
    }
  }

  RowId id() {
    return stored.id();
  }

  Counts total() {
    return total;
  }

  /** The days that have any usage, in order. */
  List<Day> days() {
    return stored.days().byDay().entrySet().stream()
        .filter(day -> period.includes(day.getKey()))
        .map(day -> new Day(period.month().atDay(day.getKey()), day.getValue().atLeastZero()))
        .filter(day -> !day.counts.isZero())
        .toList();
  }
}
