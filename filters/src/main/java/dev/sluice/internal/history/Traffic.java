package dev.sluice.internal.history;

import java.util.Comparator;

/**
 * An amount of traffic.
 *
 * @param refused the requests that a filter of Sluice's refused, with a status below 500
 * @param errors the requests that were answered with 5xx
 * @param tokens LLM tokens
 */
record Traffic(long requests, long refused, long errors, long tokens) {
  static final Traffic NONE = new Traffic(0, 0, 0, 0);
  static final Comparator<Traffic> BUSIEST_FIRST =
      Comparator.comparingLong(Traffic::requests).reversed();

  Traffic plus(Traffic more) {
    return new Traffic(
        requests + more.requests,
        refused + more.refused,
        errors + more.errors,
        tokens + more.tokens);
  }
}
