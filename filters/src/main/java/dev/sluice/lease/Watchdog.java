package dev.sluice.lease;

import dev.sluice.config.Arguments;
import dev.sluice.config.Time;
import dev.sluice.config.Values;
import dev.sluice.http.Problem;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * Renews a lease at every third of its length, and raises the alarm when it can no longer be
 * trusted. That is judged on this gateway's monotonic clock, from when the last successful request
 * to the store was sent, so the holder always gives up before the store lets somebody else in.
 */
public final class Watchdog {
  /** Why the work must stop. */
  public enum Alarm {
    /** The store says that the lease is somebody else's, or has not answered in time. */
    LOST,
    /** The work has taken longer than it may. */
    OVERDUE;

    /** What the client of a request that was broken off is told. */
    public Problem problem() {
      return this == LOST
          ? Problem.unavailable(
              "The gateway lost its lease and broke the request off. It may have taken effect.")
          : Problem.of(
              HttpStatus.GATEWAY_TIMEOUT,
              "The upstream took too long and the request was broken off. It may have taken"
                  + " effect.");
    }
  }

  /** How long a lease is, and for how long it is renewed. Both are in microseconds. */
  public record Terms(long lease, long maxHold) {
    public static final long FOR_EVER = Long.MAX_VALUE / 4;

    private static final Duration SHORTEST_LEASE = Duration.ofMillis(100);

    /** Reads the arguments {@code lease} and {@code max-hold}. */
    public static Terms read(Arguments arguments, String lease) {
      return new Terms(
          readLease(arguments, lease),
          Time.micros(
              arguments.get("max-hold", "60s", text -> Values.duration(text, SHORTEST_LEASE))));
    }

    public static long readLease(Arguments arguments, String otherwise) {
      return Time.micros(
          arguments.get("lease", otherwise, text -> Values.duration(text, SHORTEST_LEASE)));
    }

    public Terms forEver() {
      return new Terms(lease, FOR_EVER);
    }

    /** The lease, less an allowance for clocks that run at different speeds. */
    public long trusted() {
      return lease - lease / 100 - 2 * Time.MILLISECOND;
    }
  }

  private static final long LONGEST_RETRY_PAUSE = 250 * Time.MILLISECOND;

  private final Time time;
  private final Terms terms;
  private final Supplier<Mono<Boolean>> renewal;
  private final Consumer<Alarm> alarm;
  private final long overdueAt;
  private final Disposable.Swap timer = Disposables.swap();
  private long lostAt;
  private long renewAt;

  private Watchdog(Time time, Terms terms, Supplier<Mono<Boolean>> renewal, Consumer<Alarm> alarm) {
    this.time = time;
    this.terms = terms;
    this.renewal = renewal;
    this.alarm = alarm;
    this.overdueAt = time.micros() + terms.maxHold;
  }

  /**
   * Starts watching a lease that was asked for at {@code askedAt}.
   *
   * @param renewal says whether the lease was still ours
   * @param alarm is raised once at most, and not after {@link #stop}
   */
  public static Watchdog start(
      Time time,
      Terms terms,
      long askedAt,
      Supplier<Mono<Boolean>> renewal,
      Consumer<Alarm> alarm) {
    Watchdog watchdog = new Watchdog(time, terms, renewal, alarm);
    watchdog.extended(askedAt);
    return watchdog;
  }

  /** Stops renewing. Returns whether it was still running. */
  public synchronized boolean stop() {
    boolean running = !timer.isDisposed();
    timer.dispose();
    return running;
  }

  private synchronized void extended(long askedAt) {
    lostAt = askedAt + terms.trusted();
    renewAt(askedAt + terms.lease / 3);
  }

  private synchronized void renewAt(long moment) {
    renewAt = moment;
    long next = Math.min(renewAt, Math.min(lostAt, overdueAt));
    if (!timer.isDisposed()) {
      timer.update(time.after(Math.max(0, next - time.micros()), this::wake));
    }
  }

  private void wake() {
    long now = time.micros();
    Alarm due;
    boolean renew;
    synchronized (this) {
      due = now >= overdueAt ? Alarm.OVERDUE : now >= lostAt ? Alarm.LOST : null;
      renew = due == null && now >= renewAt && !timer.isDisposed();
      if (due == null) {
        renewAt(renew ? Long.MAX_VALUE : renewAt);
      }
    }
    if (due != null) {
      raise(due);
    } else if (renew) {
      renewal.get().subscribe(ours -> answered(ours, now), failure -> retry());
    }
  }

  private void answered(boolean ours, long askedAt) {
    if (ours) {
      extended(askedAt);
    } else {
      raise(Alarm.LOST);
    }
  }

  private void retry() {
    renewAt(time.micros() + Math.min(LONGEST_RETRY_PAUSE, terms.lease / 10));
  }

  private void raise(Alarm reason) {
    if (stop()) {
      alarm.accept(reason);
    }
  }
}
