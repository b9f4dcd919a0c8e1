package dev.sluice.ratelimit;

import dev.sluice.config.Time;
import dev.sluice.ratelimit.Decision.Reading;
import dev.sluice.ratelimit.Decision.Tier;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the store last said of an account, and the decisions that follow from it. */
record Snapshot(List<Limit> limits, Answer answer, long at) {
  /** A refusal stands for at least this long, so that tokens are fetched in batches. */
  private static final long BATCH_TIME = 50 * Time.MILLISECOND;

  /** It stands for at most this long, in case a signal is lost. */
  private static final long LONGEST_MEMORY = 10 * Time.SECOND;

  /** Or this long, while tokens lie in leases, which end without a signal. */
  private static final long LONGEST_MEMORY_BESIDE_LEASES = Time.SECOND;

  /** The decision for the only request of a call. */
  Decision decision(long cost, Tier tier) {
    return answer.admitted() > 0 ? admission(0, at, tier, null) : refusal(cost, at, tier);
  }

  /** {@code unspent} is what this gateway has taken from the store for later requests. */
  Decision admission(long unspent, long now, Tier tier, @Nullable Lease lease) {
    List<Reading> readings = new ArrayList<>(limits.size());
    for (int i = 0; i < limits.size(); i++) {
      Limit limit = limits.get(i);
      Standing standing = answer.standings().get(i);
      long fullIn = limit.algorithm().fullIn(standing, limit, unspent, now - at);
      readings.add(new Reading(limit, standing.left() + unspent, fullIn, false));
    }
    return new Decision(true, tier, readings, lease);
  }

  Decision refusal(long cost, long now, Tier tier) {
    List<Reading> readings = new ArrayList<>(limits.size());
    for (int i = 0; i < limits.size(); i++) {
      long wait = waitFor(i, cost) - (now - at);
      long left = Math.max(0, answer.standings().get(i).left());
      readings.add(new Reading(limits.get(i), left, Math.max(0, wait), wait > 0));
    }
    return new Decision(false, tier, readings, null);
  }

  /** Whether a request of this cost can be refused without asking the store again. */
  boolean stillRefuses(long cost, long now) {
    boolean besideLeases = answer.elsewhere() != Answer.Elsewhere.NOWHERE;
    if (now - at < (besideLeases ? LONGEST_MEMORY_BESIDE_LEASES : LONGEST_MEMORY)) {
      for (int i = 0; i < limits.size(); i++) {
        if (now - at < waitFor(i, cost)) {
          return true;
        }
      }
    }
    return false;
  }

  private long waitFor(int index, long cost) {
    Limit limit = limits.get(index);
    Standing standing = answer.standings().get(index);
    if (standing.left() >= cost) {
      return 0;
    }
    long least = Math.max(1, Math.min(BATCH_TIME, limit.timeFor(limit.burst()) / 10));
    return Math.max(least, limit.algorithm().timeUntil(standing, limit, cost));
  }
}
