package dev.sluice.consumer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.consumer.ConsumerStore.Reading;
import dev.sluice.consumer.ConsumerStore.Row;
import dev.sluice.consumer.ConsumerStore.Write;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * Reads and changes consumers in the store. A change reads the record, edits it and writes it back
 * if nobody else has; otherwise it starts again. Expired keys are never shown, and each write drops
 * them.
 */
final class Consumers {
  static final int MAX_KEYS = 100;

  private static final int MAX_RETRIES = 100;

  /** Turns a consumer, or null for none, into the next one. It may run several times. */
  private interface Edit {
    @Nullable Consumer apply(@Nullable Consumer before, long nowMillis);
  }

  private static final class ConcurrentChange extends RuntimeException {
    private static final long serialVersionUID = 1;

    ConcurrentChange() {
      super(null, null, false, false);
    }
  }

  record Listed(String id, Consumer consumer) {}

  private final ConsumerStore store;
  private final ChangeFollower follower;
  private final Retry afterConcurrentChange;

  Consumers(ConsumerStore store, ChangeFollower follower, Time time) {
    this.store = store;
    this.follower = follower;
    this.afterConcurrentChange =
        Retry.backoff(MAX_RETRIES, Duration.ofMillis(1))
            .maxBackoff(Duration.ofMillis(50))
            .scheduler(time.scheduler())
            .filter(ConcurrentChange.class::isInstance)
            .onRetryExhaustedThrow(
                (retry, last) ->
                    StoreUnavailableException.rejected(
                        "Other requests keep changing this consumer. Try again."));
  }

  Mono<Consumer> get(String id) {
    return store.findById(id).map(read -> existing(live(read.row(), read.nowMillis())));
  }

  /** Up to {@code count} consumers whose ids start with {@code prefix} and follow {@code after}. */
  Mono<List<Listed>> list(String prefix, String after, int count) {
    String successor = after + '\0';
    String first = ConsumerStore.ID_ORDER.compare(prefix, successor) > 0 ? prefix : successor;
    return store
        .list(after.isEmpty() ? prefix : first, count)
        .map(
            page ->
                page.rows().stream()
                    .takeWhile(row -> row.id().startsWith(prefix))
                    .map(row -> new Listed(row.id(), requireNonNull(live(row, page.nowMillis()))))
                    .toList());
  }

  /** Creates the consumer if there is none. */
  Mono<Consumer> save(String id, UnaryOperator<Consumer> change) {
    return update(id, (before, now) -> change.apply(requireNonNullElse(before, Consumer.NEW)))
        .map(Optional::orElseThrow);
  }

  Mono<Void> delete(String id) {
    return update(
            id,
            (before, now) -> {
              existing(before);
              return null;
            })
        .then();
  }

  /** A key that the consumer has already keeps its id, and its expiry unless there is a TTL. */
  Mono<Consumer.Key> addKey(String id, String newKeyId, String sha256, @Nullable Duration ttl) {
    Edit add =
        (before, now) -> {
          Consumer owner = existing(before);
          Consumer.Key key =
              requireNonNullElse(
                  owner.keyWithHash(sha256),
                  new Consumer.Key(newKeyId, sha256, now, Consumer.Key.NEVER));
          long expiresAt = ttl == null ? key.expiresAtMillis() : now + ttl.toMillis();
          Consumer after =
              owner.withKey(new Consumer.Key(key.id(), sha256, key.createdAtMillis(), expiresAt));
          if (after.keys().size() > MAX_KEYS) {
            throw conflict("The consumer has %d keys. Revoke one first.".formatted(MAX_KEYS));
          }
          return after;
        };
    return releaseIfExpired(sha256)
        .then(update(id, add))
        .map(after -> requireNonNull(after.orElseThrow().keyWithHash(sha256)));
  }

  /** An expired key has its owner until that one's next write, so this makes one. */
  private Mono<?> releaseIfExpired(String sha256) {
    return store
        .findByKey(sha256)
        .filter(
            read -> {
              Consumer owner = live(read.row(), read.nowMillis());
              return owner != null && owner.keyWithHash(sha256) == null;
            })
        .flatMap(read -> update(read.row().id(), (before, now) -> before));
  }

  Mono<Void> revokeKey(String id, String keyId) {
    return update(
            id,
            (before, now) -> {
              Consumer after = existing(before).withoutKeys(key -> key.id().equals(keyId));
              if (after.equals(before)) {
                throw AdminRequest.notFound("The consumer has no key with this id.");
              }
              return after;
            })
        .then();
  }

  /** This gateway applies the change before it answers, so the caller's next request sees it. */
  private Mono<Optional<Consumer>> update(String id, Edit edit) {
    return Mono.defer(() -> store.findById(id))
        .flatMap(read -> write(read, edit))
        .retryWhen(afterConcurrentChange)
        .delayUntil(after -> follower.readOnce());
  }

  private Mono<Optional<Consumer>> write(Reading read, Edit edit) {
    Consumer stored = read.row().consumer();
    long now = read.nowMillis();
    Consumer after = edit.apply(stored == null ? null : stored.withoutExpiredKeys(now), now);
    String json = after == null ? "" : after.toJson();
    boolean disabled = after != null && after.disabled();
    return store
        .replace(
            new Write(
                read.row(), json, disabled, keysOnlyIn(after, stored), keysOnlyIn(stored, after)))
        .map(
            outcome ->
                switch (outcome) {
                  case WRITTEN -> Optional.ofNullable(after);
                  case RECORD_CHANGED -> throw new ConcurrentChange();
                  case KEY_TAKEN -> throw conflict("'sha256' is a key of another consumer.");
                });
  }

  private static List<String> keysOnlyIn(@Nullable Consumer one, @Nullable Consumer other) {
    return requireNonNullElse(one, Consumer.NEW).keys().stream()
        .map(Consumer.Key::sha256)
        .filter(sha256 -> other == null || other.keyWithHash(sha256) == null)
        .toList();
  }

  private static @Nullable Consumer live(Row row, long nowMillis) {
    Consumer stored = row.consumer();
    return stored == null ? null : stored.withoutExpiredKeys(nowMillis);
  }

  private static Consumer existing(@Nullable Consumer consumer) {
    if (consumer == null) {
      throw AdminRequest.notFound("There is no consumer with this id.");
    }
    return consumer;
  }

  static RefusalException conflict(String detail) {
    return new RefusalException(Problem.of(HttpStatus.CONFLICT, detail));
  }
}
