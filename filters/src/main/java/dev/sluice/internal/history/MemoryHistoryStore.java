package dev.sluice.internal.history;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The history in this process. */
final class MemoryHistoryStore implements HistoryStore {
  private record Minute(Traffic total, Map<String, Traffic> routes) {
    Traffic of(@Nullable String route) {
      return route == null ? total : routes.getOrDefault(route, Traffic.NONE);
    }
  }

  private final NavigableMap<Long, Minute> minutes = new ConcurrentSkipListMap<>();
  private long lastSequence;

  @Override
  public Mono<Void> add(Report report) {
    return Mono.fromRunnable(() -> apply(report));
  }

  private synchronized void apply(Report report) {
    if (report.sequence() <= lastSequence) {
      return;
    }
    lastSequence = report.sequence();
    Minute before = minutes.getOrDefault(report.minute(), new Minute(Traffic.NONE, Map.of()));
    Map<String, Traffic> routes = new HashMap<>(before.routes);
    for (Map.Entry<String, Traffic> route : report.routes()) {
      if (routes.size() < MAX_ROUTES || routes.containsKey(route.getKey())) {
        routes.merge(route.getKey(), route.getValue(), Traffic::plus);
      }
    }
    minutes.put(report.minute(), new Minute(before.total.plus(report.total()), Map.copyOf(routes)));
    minutes.headMap(report.minute() - MINUTES_KEPT).clear();
  }

  @Override
  public Mono<Map<Long, Traffic>> byMinute(long first, long last, @Nullable String route) {
    return Flux.fromIterable(minutes.subMap(first, last + 1).entrySet())
        .collectMap(Map.Entry::getKey, minute -> minute.getValue().of(route));
  }

  @Override
  public Flux<Map.Entry<String, Traffic>> byRoute(long first, long last) {
    return Flux.fromIterable(minutes.subMap(first, last + 1).values())
        .flatMapIterable(minute -> minute.routes.entrySet());
  }
}
