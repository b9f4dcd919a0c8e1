package dev.sluice.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Keeps consumers' records by id, the owner of each key, and a log of the latest changes. Each
 * operation is atomic, and nothing expires.
 */
interface ConsumerStore {
  /** The order of ids, which is that of Redis. */
  Comparator<String> ID_ORDER =
      Comparator.comparing(id -> id.getBytes(UTF_8), Arrays::compareUnsigned);

  /** How many disabled consumers a gateway knows without having served them. */
  int MAX_DISABLED_IDS = 10_000;

  /** A stored record. {@code json} is empty if there is no such consumer. */
  record Row(String id, String json) {
    @Nullable Consumer consumer() {
      return json.isEmpty() ? null : Consumer.fromJson(json);
    }
  }

  /** A row as it was when the log's last sequence number was {@code head}. */
  record Reading(long head, long nowMillis, Row row) {}

  record Page(long nowMillis, List<Row> rows) {}

  /**
   * A part of the change log.
   *
   * @param continuous false if the log no longer has the reader's position, because it was trimmed
   *     or the store lost data; then any consumer may have changed, and there are no rows
   * @param position the reader's new position, which is behind {@code head} if there is more
   * @param rows the changed consumers, as they are at {@code head}
   * @param disabledIds unless continuous, the latest {@link #MAX_DISABLED_IDS} consumers that are
   *     disabled at {@code head}, oldest first
   */
  record Changes(
      long head,
      long nowMillis,
      boolean anyConsumer,
      boolean continuous,
      long position,
      List<String> disabledIds,
      List<Row> rows) {}

  /** A compare-and-set of one record, with the hashes of the keys that it gains and loses. */
  record Write(
      Row before, String json, boolean disabled, List<String> addedKeys, List<String> removedKeys) {
    /** A full store refuses only these, so that revoking and disabling always work. */
    boolean grows() {
      return json.length() > before.json().length();
    }
  }

  enum Outcome {
    WRITTEN,
    RECORD_CHANGED,
    KEY_TAKEN
  }

  Mono<Reading> findById(String id);

  Mono<Reading> findByKey(String sha256);

  /** Up to {@code count} consumers in {@link #ID_ORDER}, from the id {@code first} on. */
  Mono<Page> list(String first, int count);

  Mono<Outcome> replace(Write write);

  /** Up to {@code count} changes after the one with this sequence number. An empty log is at 0. */
  Mono<Changes> changesAfter(long position, int count);

  /** The listener runs when the log may have grown. That is a hint, and can be lost. */
  void listen(Runnable listener);
}
