package dev.sluice.internal.usage;

import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * One row's counts for each day of a month, as they are stored: {@code ;DAY,REQUESTS,COST,REFUSED}
 * for each day with usage, in any order.
 */
record DailyCounts(String text) {
  static final DailyCounts NONE = new DailyCounts("");

  static DailyCounts of(int day, Counts counts) {
    return new DailyCounts(
        ";" + day + "," + counts.requests() + "," + counts.cost() + "," + counts.refused());
  }

  DailyCounts plus(int day, Counts counts) {
    SortedMap<Integer, Counts> days = byDay();
    days.merge(day, counts, Counts::plus);
    return new DailyCounts(
        days.entrySet().stream()
            .map(each -> of(each.getKey(), each.getValue()).text)
            .collect(Collectors.joining()));
  }

  /** By day of the month. */
  SortedMap<Integer, Counts> byDay() {
    SortedMap<Integer, Counts> days = new TreeMap<>();
    String[] numbers = text.replace(';', ',').split(",", -1);
    for (int i = 1; i < numbers.length; i += 4) {
      days.put(
          Integer.valueOf(numbers[i]),
          new Counts(
              Long.parseLong(numbers[i + 1]),
              Long.parseLong(numbers[i + 2]),
              Long.parseLong(numbers[i + 3])));
    }
    return days;
  }
}
