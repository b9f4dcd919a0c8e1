package dev.sluice.internal.usage;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;

/** What a user has used under one name, on the days of a period that have any usage. */
record UsageRow(RowId id, List<Day> days) {
  record Day(LocalDate date, Counts counts) {}

  static UsageRow of(UsageStore.StoredRow stored, UsagePeriod period) {
    List<Day> days = new ArrayList<>();
    stored
        .days()
        .byDay()
        .forEach(
            (day, sum) -> {
              Counts counts = sum.atLeastZero();
              if (period.includes(day) && !counts.isZero()) {
                days.add(new Day(period.month().atDay(day), counts));
              }
            });
    return new UsageRow(stored.id(), days);
  }

  Counts total() {
    return days.stream().map(Day::counts).reduce(Counts.ZERO, Counts::plus);
  }
}
