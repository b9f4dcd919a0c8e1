package dev.sluice.internal.history;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The history in the admin API. */
record HistoryAdmin(HistoryStore store, Time time) implements AdminResource {
  private static final long DEFAULT_MINUTES = 60;

  /** The counts are null for a minute that no gateway has reported. */
  record MinuteRow(
      Instant start,
      @Nullable Long requests,
      @Nullable Long refused,
      @Nullable Long errors,
      @Nullable Long tokens) {
    static MinuteRow of(long minute, @Nullable Traffic traffic) {
      Instant start = Instant.ofEpochSecond(minute * 60);
      return traffic == null
          ? new MinuteRow(start, null, null, null, null)
          : new MinuteRow(
              start, traffic.requests(), traffic.refused(), traffic.errors(), traffic.tokens());
    }
  }

  record Series(Instant now, @Nullable String route, List<MinuteRow> minutes) {}

  record RouteRow(String route, long requests, long refused, long errors, long tokens) {
    static RouteRow of(Map.Entry<String, Traffic> route) {
      Traffic sum = route.getValue();
      return new RouteRow(
          route.getKey(), sum.requests(), sum.refused(), sum.errors(), sum.tokens());
    }
  }

  private record Span(long first, long last) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "GET history?minutes&route", this::series, "GET history/routes?minutes", this::routes);
  }

  private Mono<Series> series(AdminRequest request) {
    Span span = spanOf(request);
    String route = request.parameter("route").orElse(null);
    return store
        .byMinute(span.first, span.last, route)
        .map(
            reported ->
                LongStream.rangeClosed(span.first, span.last)
                    .mapToObj(minute -> MinuteRow.of(minute, reported.get(minute)))
                    .toList())
        .map(rows -> new Series(time.wallClock().instant(), route, rows));
  }

  private Mono<Map<String, List<RouteRow>>> routes(AdminRequest request) {
    Span span = spanOf(request);
    return store
        .byRoute(span.first, span.last)
        .collect(
            HashMap<String, Traffic>::new,
            (sums, part) -> sums.merge(part.getKey(), part.getValue(), Traffic::plus))
        .flatMapIterable(Map::entrySet)
        .sort(Map.Entry.comparingByValue(Traffic.BUSIEST_FIRST))
        .map(RouteRow::of)
        .collectList()
        .map(rows -> Map.of("routes", rows));
  }

  private Span spanOf(AdminRequest request) {
    long minutes = request.number("minutes", 1, HistoryStore.MINUTES_KEPT).orElse(DEFAULT_MINUTES);
    long last = time.epochMicros() / HistoryRecorder.MINUTE_MICROS;
    return new Span(last - minutes + 1, last);
  }
}
