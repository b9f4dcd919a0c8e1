package dev.sluice.internal.activity;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.domain.Range;
import org.springframework.data.redis.core.ZSetOperations.TypedTuple;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The leaderboard in Redis: a sorted set and a hash for each period. See add.lua. */
final class RedisLeaderboardStore implements LeaderboardStore {
  private static final String REFUSED = "r";
  private static final String INHERITED = "i";

  private final ScriptExecutor redis;
  private final String keyPrefix;
  private final Script add;

  /** {@code keyPrefix} tells several rankings apart. */
  RedisLeaderboardStore(ScriptExecutor redis, String keyPrefix) {
    this.keyPrefix = keyPrefix;
    this.redis = redis;
    this.add = redis.prepare("usage/add");
  }

  @Override
  public Mono<Void> add(Instant instant, List<Usage> batch) {
    List<String> keys = new ArrayList<>();
    List<Object> arguments = new ArrayList<>(List.of(CAPACITY));
    for (LeaderboardPeriod period : LeaderboardPeriod.values()) {
      keys.addAll(keysOf(period.nameAt(instant)));
      arguments.add(period.retention.toSeconds());
    }
    batch.forEach(
        usage ->
            Collections.addAll(
                arguments, usage.subject().encode(), usage.requests(), usage.refused()));
    return redis.run(add, keys, arguments).then();
  }

  @Override
  public Mono<Boolean> contains(String period, Subject subject) {
    String key = keysOf(period).get(0);
    return redis.command(
        key, template -> template.opsForZSet().score(key, subject.encode()).hasElement());
  }

  @Override
  public Flux<Usage> top(String period, int limit) {
    List<String> keys = keysOf(period);
    return redis
        .command(
            keys.get(0),
            template ->
                template
                    .opsForZSet()
                    .rangeWithScores(keys.get(0), Range.closed((long) -limit, -1L))
                    .collectList())
        .filter(ranked -> !ranked.isEmpty())
        .flatMapMany(ranked -> withDetails(ranked, keys.get(1)));
  }

  private Flux<Usage> withDetails(List<TypedTuple<String>> ranked, String key) {
    List<String> fields =
        ranked.stream()
            .flatMap(entry -> Stream.of(REFUSED + entry.getValue(), INHERITED + entry.getValue()))
            .toList();
    return redis
        .command(key, template -> template.<String, String>opsForHash().multiGet(key, fields))
        .flatMapMany(
            values ->
                Flux.range(0, ranked.size())
                    .map(i -> usage(ranked.get(i), values.get(2 * i), values.get(2 * i + 1))));
  }

  private static Usage usage(
      TypedTuple<String> entry, @Nullable String refused, @Nullable String inherited) {
    return new Usage(
        Subject.decode(requireNonNull(entry.getValue())),
        requireNonNull(entry.getScore()).longValue()
            - Long.parseLong(requireNonNullElse(inherited, "0")),
        Long.parseLong(requireNonNullElse(refused, "0")));
  }

  private List<String> keysOf(String period) {
    return List.of(
        redis.key("b:{top}" + keyPrefix + period), redis.key("n:{top}" + keyPrefix + period));
  }
}
