package dev.sluice.internal.history;

import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The history in Redis: a hash for each minute. See history/add.lua. */
final class RedisHistoryStore implements HistoryStore {
  private static final Duration RETENTION = Duration.ofMinutes(MINUTES_KEPT + 1);
  private static final String TOTAL = "";

  /** These two keep a script short. */
  private static final int MINUTES_PER_SERIES_CALL = 120;

  private static final int MINUTES_PER_ROUTES_CALL = 10;

  private final ScriptExecutor redis;
  private final String sequenceKey;
  private final Script add;
  private final Script series;
  private final Script routes;

  RedisHistoryStore(ScriptExecutor redis) {
    this.redis = redis;
    this.sequenceKey = redis.key("h:{top}by-" + UUID.randomUUID());
    this.add = redis.prepare("history/add");
    this.series = redis.prepare("history/series");
    this.routes = redis.prepare("history/routes");
  }

  @Override
  public Mono<Void> add(Report report) {
    List<Object> arguments =
        new ArrayList<>(List.of(report.sequence(), RETENTION.toSeconds(), MAX_ROUTES));
    append(arguments, TOTAL, report.total());
    report.routes().forEach(route -> append(arguments, route.getKey(), route.getValue()));
    return redis.run(add, List.of(keyOf(report.minute()), sequenceKey), arguments).then();
  }

  private static void append(List<Object> arguments, String field, Traffic traffic) {
    Collections.addAll(
        arguments,
        field,
        traffic.requests(),
        traffic.refused(),
        traffic.errors(),
        traffic.tokens());
  }

  @Override
  public Mono<Map<Long, Traffic>> byMinute(long first, long last, @Nullable String route) {
    return spans(first, last, MINUTES_PER_SERIES_CALL)
        .concatMap(
            span ->
                redis
                    .run(series, keysOf(span), List.of(route == null ? TOTAL : route))
                    .flatMapIterable(
                        reply ->
                            reply.each(
                                row ->
                                    Map.entry(span.get((int) row.number() - 1), trafficIn(row)))))
        .collectMap(Map.Entry::getKey, Map.Entry::getValue);
  }

  @Override
  public Flux<Map.Entry<String, Traffic>> byRoute(long first, long last) {
    return spans(first, last, MINUTES_PER_ROUTES_CALL)
        .concatMap(span -> redis.run(routes, keysOf(span), List.of()))
        .flatMapIterable(reply -> reply.each(row -> Map.entry(row.text(), trafficIn(row))));
  }

  private static Traffic trafficIn(Reply row) {
    Reply counts = row.list();
    return new Traffic(counts.number(), counts.number(), counts.number(), counts.number());
  }

  private static Flux<List<Long>> spans(long first, long last, int minutes) {
    return Flux.fromStream(() -> LongStream.rangeClosed(first, last).boxed()).buffer(minutes);
  }

  private List<String> keysOf(List<Long> minutes) {
    return minutes.stream().map(this::keyOf).toList();
  }

  private String keyOf(long minute) {
    return redis.key("h:{top}" + minute);
  }
}
