package dev.sluice.core.ratelimit.local;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Limit;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Chooses the size and the lifetime of a key's next lease. The store may grant less; see {@link
 * TokenLease}.
 *
 * <p>A <em>short</em> lease is for 5 s of demand. That saves few calls if requests come seconds
 * apart, so such a key gets a <em>long</em> lease, for 30 s. That one is kept small enough to be
 * shared, so it is in nobody's way:
 *
 * <pre>
 * requested = tokens requested since the last call, which was t ago
 * recent    = last recent x exp(-t / 10 s) + max(1 request, requested x min(1, 10 s / t))
 * credit    = min(4 requests, tokens spent from earlier leases - 1 request for each later lease)
 * short     = min(requested x 5 s / t, max(4 x requested, recent / 2))
 * useful    = max(4 x recent, 4 x credit, burst / 1000)
 * long      = min(useful, 100 requests, burst / (25 x processes))
 * </pre>
 *
 * <p>The long lease is chosen if it is at least half the short one. An unused lease costs a call to
 * return, so a key gets one only if two more requests are likely, or if it has credit, which means
 * that its earlier leases have saved that call. A client that comes in bursts thus gets a lease
 * with the first request of each.
 */
final class LeaseSizer {
  private static final int MAX_GROWTH = 4;
  private static final double DECAY_MICROS = 10.0 * Time.SECOND;
  private static final int MAX_LONG_LEASE_REQUESTS = 100;
  private static final int MAX_CREDIT_REQUESTS = 4;

  /** So small a share of the burst is lent whatever the demand. */
  private static final int NEGLIGIBLE_DIVISOR = 1_000;

  /** Two requests reach this if they are about 2 s apart, and three if they are 6 s apart. */
  private static final double MIN_RECENT_REQUESTS = 1.8;

  private static final long NEVER = Long.MIN_VALUE;

  /** The lease to ask for. */
  record Size(long tokens, boolean longLived) {
    static final Size NONE = new Size(0, false);
  }

  private final AtomicLong requestedTokens = new AtomicLong();
  private long lastCallMicros = NEVER;
  private double recentTokens;
  private double creditTokens;

  /** Refused requests count too. This takes no lock. */
  void recordDemand(long cost) {
    requestedTokens.addAndGet(cost);
  }

  /** A lease has ended, of which so many tokens were spent. */
  void recordLeaseUse(long spentTokens) {
    creditTokens += spentTokens;
  }

  Size nextSize(long cost, List<Limit> limits, int processes, long nowMicros) {
    long requested = requestedTokens.getAndSet(0);
    long previousCallMicros = lastCallMicros;
    lastCallMicros = nowMicros;
    if (previousCallMicros == NEVER) {
      recentTokens = requested;
      return Size.NONE;
    }
    double elapsed = Math.max(1, nowMicros - previousCallMicros);
    double latest = (double) Math.min(cost, requested);
    recentTokens =
        recentTokens * Math.exp(-elapsed / DECAY_MICROS)
            + Math.max(latest, requested * Math.min(1, DECAY_MICROS / elapsed));
    double credit = Math.min(creditTokens, MAX_CREDIT_REQUESTS * (double) cost);
    if (recentTokens < MIN_RECENT_REQUESTS * cost && credit < cost) {
      return Size.NONE;
    }
    creditTokens = Math.max(0, credit - cost);

    double forecast = requested * (TokenLease.LIFETIME_MICROS / elapsed);
    double maxForecast = Math.max(MAX_GROWTH * (double) requested, recentTokens / 2);
    long shortTokens = (long) Math.min(Limit.MAX_TOKENS, Math.min(forecast, maxForecast));
    long expectedTokens = (long) (MAX_GROWTH * Math.max(recentTokens, credit));
    long longTokens = MAX_LONG_LEASE_REQUESTS * cost;
    for (Limit limit : limits) {
      long useful = Math.max(expectedTokens, limit.burst() / NEGLIGIBLE_DIVISOR);
      longTokens = Math.min(longTokens, Math.min(useful, maxLongLease(limit, processes)));
    }
    if (longTokens >= 2 * cost && 2 * longTokens >= shortTokens) {
      return new Size(longTokens, true);
    }
    return shortTokens >= 2 * cost ? new Size(shortTokens, false) : Size.NONE;
  }

  /**
   * The largest shared lease, rounded as in limit-args.lua; none if a window would cut it short.
   */
  private static long maxLongLease(Limit limit, int processes) {
    boolean endsEarly =
        limit.algorithm() == Algorithm.FIXED_WINDOW
            && limit.period().micros() < TokenLease.LONG_LIFETIME_MICROS;
    long pool = limit.burst() / 50;
    return endsEarly ? 0 : 2 * ((pool + processes - 1) / processes);
  }
}
