package dev.sluice.internal.usage;

/** An amount of usage, or a correction to one. */
record Counts(long requests, long cost, long refused) {
  static final Counts ZERO = new Counts(0, 0, 0);

  /** A sum stops at the largest {@code long}. */
  Counts plus(Counts other) {
    return new Counts(
        sum(requests, other.requests), sum(cost, other.cost), sum(refused, other.refused));
  }

  Counts minus(Counts other) {
    return new Counts(requests - other.requests, cost - other.cost, refused - other.refused);
  }

  /** A stored count is negative only if the store has lost what was then corrected. */
  Counts atLeastZero() {
    return new Counts(Math.max(0, requests), Math.max(0, cost), Math.max(0, refused));
  }

  boolean isZero() {
    return requests == 0 && cost == 0 && refused == 0;
  }

  private static long sum(long a, long b) {
    return b > 0 && a > Long.MAX_VALUE - b ? Long.MAX_VALUE : a + b;
  }
}
