package dev.sluice.core.ratelimit.algorithm;

import java.util.ArrayList;
import java.util.List;

/** The model of idle-periods.lua. */
final class IdlePeriods {
  private static final int USUAL_PERIODS = 6;
  private static final int MAX_PERIODS = 32;

  private record Interval(long from, long to) {}

  private List<Interval> periods = List.of();

  void add(long from, long to, long oldestGrant, long needed) {
    List<Interval> kept = new ArrayList<>(periods);
    kept.removeIf(period -> period.to <= oldestGrant);
    int last = kept.size() - 1;
    if (last >= 0 && kept.get(last).to == from) {
      kept.set(last, new Interval(kept.get(last).from, to));
    } else if (from < to) {
      kept.add(new Interval(from, to));
    }
    periods = kept;
    while (kept.size() > MAX_PERIODS
        || (kept.size() > USUAL_PERIODS && lengthSince(kept.get(2).from) >= needed)) {
      Interval first = kept.remove(0);
      Interval second = kept.get(0);
      kept.set(0, new Interval(first.from, first.to + second.to - second.from));
    }
  }

  int size() {
    return periods.size();
  }

  long lengthSince(long since) {
    return periods.stream().mapToLong(s -> Math.max(0, s.to - Math.max(s.from, since))).sum();
  }

  void consume(long since, long length) {
    List<Interval> kept = new ArrayList<>();
    long needed = length;
    for (Interval period : periods) {
      long from = Math.max(period.from, since);
      long taken = Math.min(needed, period.to - from);
      if (taken > 0) {
        kept.add(new Interval(period.from, from));
        kept.add(new Interval(from + taken, period.to));
        needed -= taken;
      } else {
        kept.add(period);
      }
    }
    kept.removeIf(period -> period.from == period.to);
    periods = kept;
  }
}
