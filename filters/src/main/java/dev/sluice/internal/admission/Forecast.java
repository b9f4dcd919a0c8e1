package dev.sluice.internal.admission;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.LimitStatus;
import java.time.Duration;
import java.util.List;

/**
 * Predicts from a key's last refusal when its limits will have yielded a number of tokens, the
 * demand. With {@code missing = demand - remaining}, a limit needs:
 *
 * <ul>
 *   <li>no time, if {@code missing <= 0}
 *   <li>a bucket: {@code missing / rate}
 *   <li>a window: the time until it next frees tokens, plus {@code (missing - 1) / count} whole
 *       periods
 * </ul>
 *
 * A limit that refused has stated its exact time for the refused cost, so the sum starts from that.
 * For example, {@code 5/s} refused a cost of 1 for 120 ms: a demand of 4 needs 120 + 3 x 200 ms.
 *
 * <p>The prediction is too early if other gateways take tokens, and may be for a sliding window,
 * whose log is not known here. The queue corrects it at the next refusal.
 *
 * @param madeAtMicros on the monotonic clock, as are the results
 */
record Forecast(
    List<LimitStatus> limits, long refusedCost, long madeAtMicros, long madeAtEpochMicros) {

  private record Refusal(List<LimitStatus> limits) implements Decision {
    @Override
    public Outcome outcome() {
      return Outcome.REFUSED;
    }

    @Override
    public Tier tier() {
      return Tier.LOCAL;
    }

    @Override
    public Duration delay() {
      return Duration.ZERO;
    }
  }

  static Forecast from(Decision refusal, long cost, Time time) {
    return new Forecast(refusal.limits(), cost, time.micros(), time.epochMicros());
  }

  /** When a request of this cost, whose tokens are the last of the demand, can be admitted. */
  long readyAtMicros(long cost, long demand) {
    long longest = 0;
    for (LimitStatus status : limits) {
      if (cost > status.limit().burst()) {
        return LimitStatus.NEVER;
      }
      longest = Math.max(longest, microsToYield(status, demand));
    }
    return madeAtMicros + longest;
  }

  /** The refusal of such a request. Nothing remains for it, since others are ahead. */
  Decision refuse(long cost, long demand, long nowMicros) {
    return new Refusal(
        limits.stream().map(status -> statusFor(status, cost, demand, nowMicros)).toList());
  }

  private LimitStatus statusFor(LimitStatus status, long cost, long demand, long nowMicros) {
    Limit limit = status.limit();
    if (cost > limit.burst()) {
      return new LimitStatus(limit, 0, LimitStatus.NEVER, true);
    }
    long waitMicros = madeAtMicros + microsToYield(status, demand) - nowMicros;
    return new LimitStatus(limit, 0, Math.max(1, waitMicros), status.exceeded() || waitMicros > 0);
  }

  private long microsToYield(LimitStatus status, long demand) {
    Limit limit = status.limit();
    long missing = demand - status.remaining();
    if (missing <= 0 || limit.count() == 0) {
      return 0;
    }
    return switch (limit.algorithm()) {
      case TOKEN_BUCKET, LEAKY_BUCKET ->
          status.exceeded()
              ? status.resetInMicros() + limit.microsToRefill(demand - refusedCost)
              : limit.microsToRefill(missing);
      case FIXED_WINDOW, SLIDING_WINDOW ->
          microsUntilWindowFrees(status)
              + limit.microsToRefill((missing - 1) / limit.count() * limit.count());
    };
  }

  private long microsUntilWindowFrees(LimitStatus status) {
    Limit limit = status.limit();
    return status.exceeded() || limit.algorithm() == Algorithm.SLIDING_WINDOW
        ? status.resetInMicros()
        : limit.period().windowStartMicros(madeAtEpochMicros, 1, limit.zone()) - madeAtEpochMicros;
  }
}
