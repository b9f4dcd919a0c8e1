package dev.sluice.internal.usage;

import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;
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
    forEach((counts, day) -> days.put(day, counts));
    return days;
  }

  /** It reads the text in place, because a large export decodes millions of days. */
  void forEach(ObjIntConsumer<Counts> action) {
    int start = 0;
    while (start < text.length()) {
      int dayEnd = text.indexOf(',', start);
      int requestsEnd = text.indexOf(',', dayEnd + 1);
      int costEnd = text.indexOf(',', requestsEnd + 1);
      int nextDay = text.indexOf(';', costEnd);
      int end = nextDay < 0 ? text.length() : nextDay;
      action.accept(
          new Counts(
              between(dayEnd, requestsEnd), between(requestsEnd, costEnd), between(costEnd, end)),
          (int) between(start, dayEnd));
      start = end;
    }
  }

  private long between(int separator, int nextSeparator) {
    return Long.parseLong(text, separator + 1, nextSeparator, 10);
  }
}
