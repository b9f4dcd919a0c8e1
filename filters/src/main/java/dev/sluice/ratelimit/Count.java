package dev.sluice.ratelimit;

import java.util.ArrayList;
import java.util.List;

/** The state of one limit for one key, as ledger.lua stores it. Times are in microseconds. */
final class Count {
  /** A lease as the store sees it. */
  static final class Hold {
    static final long NEVER = Long.MIN_VALUE;

    final long id;
    final long tokens;
    final long granted;
    long recalled = NEVER;

    Hold(long id, long tokens, long granted) {
      this.id = id;
      this.tokens = tokens;
      this.granted = granted;
    }

    boolean recalledWithin(long patience, long now) {
      return recalled != NEVER && now - recalled < patience;
    }
  }

  final long tag;

  /** Oldest first. */
  final List<Hold> holds = new ArrayList<>(0);

  /** Tokens that cannot be had now, those in leases included. */
  long used;

  /** Tokens in leases. */
  long held;

  long at;
  final IdleTime idle = new IdleTime();

  Count(long tag, long now) {
    this.tag = tag;
    this.at = now;
  }

  void add(Hold hold) {
    if (holds.isEmpty()) {
      idle.clear();
    }
    holds.add(hold);
    held += hold.tokens;
    used += hold.tokens;
  }

  /** The lease's tokens count as spent from here on. */
  void remove(Hold hold) {
    holds.remove(hold);
    held -= hold.tokens;
  }
}
