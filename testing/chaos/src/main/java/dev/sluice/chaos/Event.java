package dev.sluice.chaos;

import java.util.Map;
import java.util.Set;

/** One line of a {@link History}. */
public sealed interface Event {
  /** The event happened at some time in this interval. */
  Interval interval();

  /** A client's request, from before it connected until it had the answer or gave up. */
  record Call(
      Interval interval, long id, int gateway, Route route, long key, int status, String body)
      implements Event {
    /** The status of a call whose connection was refused or broke, or that timed out. */
    static final int BROKEN = 0;

    /** The status of a call whose client hung up on purpose. */
    static final int HUNG_UP = 1;

    public boolean succeeded() {
      return status / 100 == 2;
    }
  }

  /**
   * The upstream's work on a call, from after it arrived until before the answer left.
   *
   * @param token the fencing token, or 0
   * @param value what a write has stored, or a read has found; else 0
   */
  record UpstreamRequest(
      Interval interval, long call, Route route, long key, long token, int status, long value)
      implements Event {}

  /**
   * A gateway's state, as its admin API reports it.
   *
   * @param process tells a restarted gateway from the one before
   * @param fleet the number of gateways that it last saw alive
   * @param degraded whether a call to a master has failed in the last two seconds
   * @param replicated whether it knows a replica of each master
   * @param fallbacks how many rate-limit decisions it has made without Redis
   */
  record Sample(
      Interval interval,
      int gateway,
      long process,
      int fleet,
      Set<String> masters,
      boolean degraded,
      boolean replicated,
      Map<Route, Long> fallbacks)
      implements Event {}

  /** A row of a consumer's usage, as the admin API reports it at the end of the run. */
  record RecordedUsage(Interval interval, long consumer, long requests, long cost, long refused)
      implements Event {}

  /** A fault, from its injection until its removal, and how long recovery took after that. */
  record InjectedFault(Interval interval, Fault fault, long recoveryMicros) implements Event {}

  /** A master has restarted from a snapshot, and lost what was written to it in the interval. */
  record DataLoss(Interval interval) implements Event {}

  /** A condition that had to be met, and the time spent waiting for it. */
  record Expectation(Interval interval, String what, boolean met) implements Event {}

  /**
   * The resources that a gateway holds after a full collection, while one request is held open.
   *
   * @param exchanges the requests that are still in its heap
   * @param leakedBuffers Netty's reports of buffers that were collected without being released
   */
  record ResourceUsage(
      Interval interval,
      int gateway,
      long heapBytes,
      long exchanges,
      long sockets,
      long leakedBuffers)
      implements Event {}
}
