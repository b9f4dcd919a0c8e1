package dev.sluice.internal.activity;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.RedisLifecycle;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.internal.activity.RefusalStore.Pool;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Records the last refusal of each key, and of each verified user.
 *
 * <p>A refusal only replaces its key's entry in the open batch, and a full batch takes no new key.
 * Once a second, a part of the closed batch is sent; when none is left, the open one is closed. So
 * a flood costs a bounded amount of memory and of calls, and an outage only delays.
 */
final class LastRefusals extends RedisLifecycle {
  static final int MAX_KEYS = 5_000;
  static final int MAX_KEYS_PER_FLUSH = 500;
  private static final int MAX_KEYS_PER_CALL = 50;
  private static final int MAX_TEXT_LENGTH = 200;
  private static final BinaryOperator<Refusal> LATER =
      BinaryOperator.maxBy(Comparator.comparing(Refusal::time));

  /** The filter that refused. */
  record Origin(String routeId, String filter) {}

  private record Event(
      long epochMillis, Origin origin, Subject subject, @Nullable String user, RefusalCause cause) {
    Refusal toRefusal() {
      return new Refusal(
          Instant.ofEpochMilli(epochMillis),
          origin.routeId,
          origin.filter,
          subject.name(),
          subject.key(),
          subject.id(),
          user == null ? null : StringUtils.truncate(user, MAX_TEXT_LENGTH),
          cause.status(),
          StringUtils.truncate(String.valueOf(cause.rule().get()), MAX_TEXT_LENGTH),
          cause.plan(),
          cause.cost(),
          cause.shadow());
    }
  }

  private final RefusalStore store;
  private final Time time;
  private final Batches verified = new Batches(Pool.VERIFIED);
  private final Batches anonymous = new Batches(Pool.ANONYMOUS);

  LastRefusals(RefusalStore store, Time time) {
    this.store = store;
    this.time = time;
  }

  /** Where a key's last refusal in shadow is kept, so that it never hides a real one. */
  static String shadowId(String stateId) {
    return "s" + stateId;
  }

  static String userId(String user) {
    return "u" + Digest.of(List.of(user));
  }

  /** {@code subject} is asked only for a key that is new to the batch. */
  void record(
      Origin origin,
      String stateId,
      Supplier<Subject> subject,
      @Nullable String user,
      RefusalCause cause) {
    Map<String, Event> open = (user == null ? anonymous : verified).open;
    String id = cause.shadow() ? shadowId(stateId) : stateId;
    Event earlier = open.get(id);
    if (earlier != null || open.size() < MAX_KEYS) {
      Subject refused = earlier == null ? subject.get() : earlier.subject;
      Event event = new Event(time.wallClock().millis(), origin, refused, user, cause);
      open.put(id, event);
      if (user != null && !cause.shadow()) {
        verified.putUser(user, event);
      }
    }
  }

  /** The last refusal under each of the ids that has one. */
  Mono<Map<String, Refusal>> find(List<String> ids) {
    if (ids.isEmpty()) {
      return Mono.just(Map.of());
    }
    Instant oldest = time.wallClock().instant().minus(RefusalStore.RETENTION);
    return Flux.just(Pool.values())
        .flatMap(pool -> store.get(pool, ids))
        .flatMapIterable(Map::entrySet)
        .filter(entry -> entry.getValue().time().isAfter(oldest))
        .collect(
            HashMap::new, (found, entry) -> found.merge(entry.getKey(), entry.getValue(), LATER));
  }

  private Mono<Void> flush() {
    return Mono.when(verified.flush(), anonymous.flush());
  }

  private void scheduleFlush() {
    time.after(
        Time.SECOND,
        () -> {
          if (isRunning()) {
            flush().doFinally(end -> scheduleFlush()).subscribe();
          }
        });
  }

  @Override
  protected void started() {
    scheduleFlush();
  }

  /** The first flush closes the open batch, and the second sends it. */
  @Override
  protected void stopped() {
    flush().then(flush()).take(Duration.ofSeconds(1)).block();
  }

  /** One pool's refusals that are not stored yet. */
  private final class Batches {
    private final Pool pool;
    volatile Map<String, Event> open = new ConcurrentHashMap<>();
    private volatile Map<String, Event> closed = new ConcurrentHashMap<>();

    Batches(Pool pool) {
      this.pool = pool;
    }

    /** A colon is in no other id. The name's digest is left to the flush. */
    void putUser(String user, Event event) {
      Map<String, Event> batch = open;
      String id = ":" + user;
      if (batch.size() < MAX_KEYS || batch.containsKey(id)) {
        batch.put(id, event);
      }
    }

    /** A batch is first read a flush after it was closed, when no request still writes to it. */
    Mono<Void> flush() {
      return Flux.defer(
              () -> Flux.fromIterable(closed.keySet().stream().limit(MAX_KEYS_PER_FLUSH).toList()))
          .buffer(MAX_KEYS_PER_CALL)
          .concatMap(this::send)
          .then(Mono.<Void>fromRunnable(this::closeIfSent))
          .onErrorComplete(StoreUnavailableException.class);
    }

    private Mono<Void> send(List<String> ids) {
      Map<String, Event> batch = closed;
      Map<String, Refusal> byId = new HashMap<>();
      for (String id : ids) {
        Event event = batch.get(id);
        if (event != null) {
          byId.put(id.startsWith(":") ? userId(id.substring(1)) : id, event.toRefusal());
        }
      }
      return store.put(pool, byId).doOnSuccess(done -> ids.forEach(batch::remove));
    }

    private synchronized void closeIfSent() {
      if (closed.isEmpty() && !open.isEmpty()) {
        closed = open;
        open = new ConcurrentHashMap<>();
      }
    }
  }
}
