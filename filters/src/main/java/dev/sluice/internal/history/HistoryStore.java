package dev.sluice.internal.history;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each minute's traffic, in total and by route. Minutes are counted from the epoch. */
interface HistoryStore {
  int MINUTES_KEPT = 24 * 60;

  /** In one minute. Further routes count in the total only. */
  int MAX_ROUTES = 100;

  /**
   * What a gateway adds to a minute. Without routes, it says that the gateway had no traffic.
   *
   * @param sequence rises with each report of the gateway
   * @param routes the busiest first
   */
  record Report(
      long sequence, long minute, Traffic total, List<Map.Entry<String, Traffic>> routes) {}

  /**
   * Ignores a report unless its sequence is this process's highest yet, so it may be sent again.
   */
  Mono<Void> add(Report report);

  /** One route's traffic or the total, in those minutes from first to last that were reported. */
  Mono<Map<Long, Traffic>> byMinute(long first, long last, @Nullable String route);

  /** The routes' traffic in these minutes, in any number of parts. */
  Flux<Map.Entry<String, Traffic>> byRoute(long first, long last);
}
