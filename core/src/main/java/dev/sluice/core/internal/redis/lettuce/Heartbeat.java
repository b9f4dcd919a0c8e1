package dev.sluice.core.internal.redis.lettuce;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.async.IntervalGate;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.Fleet;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Finds the instances that share a Redis, by a heartbeat that each sends once a second. */
final class Heartbeat implements Fleet {
  /** Under a second, so that a caller who asks once a second is never too early. */
  private static final long MIN_INTERVAL_MICROS = 900 * Time.MILLISECOND;

  private static final long TTL_MILLIS = 5_000;

  private record Answer(int size, List<Member> members, long atMicros) {}

  private final String id = UUID.randomUUID().toString();
  private final IntervalGate due = new IntervalGate(MIN_INTERVAL_MICROS);
  private final ScriptExecutor redis;
  private final Script heartbeat;
  private final Time time;
  private volatile String name = "";
  private volatile @Nullable Answer last;

  Heartbeat(ScriptExecutor redis, Time time) {
    this.redis = redis;
    this.heartbeat = redis.prepare("redis/heartbeat");
    this.time = time;
  }

  @Override
  public int getAsInt() {
    Answer answer = last;
    return answer == null ? 1 : answer.size;
  }

  @Override
  public void enroll(String name) {
    this.name = name;
  }

  @Override
  public Optional<Roster> roster() {
    return Optional.ofNullable(last)
        .map(answer -> new Roster(answer.members, time.micros() - answer.atMicros));
  }

  Mono<Void> sendIfDue() {
    long now = time.micros();
    if (!due.tryPass(now)) {
      return Mono.empty();
    }

    return announce(TTL_MILLIS)
        .doOnNext(reply -> last = new Answer((int) reply.number(), reply.each(this::member), now))
        .then();
  }

  private Member member(Reply row) {
    String entry = row.text();
    return new Member(
        entry.substring(id.length()), entry.startsWith(id), row.number() * Time.MILLISECOND);
  }

  Mono<Void> leave() {
    return announce(0).then();
  }

  private Mono<Reply> announce(long ttlMillis) {
    String alive = redis.key("gateways");
    return redis
        .run(
            heartbeat, List.of(alive, redis.key("g:{" + alive + "}")), List.of(id, ttlMillis, name))
        .onErrorComplete(StoreUnavailableException.class);
  }
}
