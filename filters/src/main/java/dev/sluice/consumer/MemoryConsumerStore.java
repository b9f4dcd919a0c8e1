package dev.sluice.consumer;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/** Consumers in this process. When it is full it refuses to grow, and evicts nothing. */
final class MemoryConsumerStore implements ConsumerStore {
  static final int MAX_LOG_ENTRIES = 10_000;

  private static final long BYTES_PER_ROW = 200;

  /** A character takes up to two bytes, and a key's hash is kept a second time, with its owner. */
  private static final long BYTES_PER_CHAR = 3;

  private final NavigableMap<String, String> records = new TreeMap<>(ID_ORDER);
  private final Map<String, String> owners = new HashMap<>();
  private final NavigableMap<Long, String> log = new TreeMap<>();
  private final Set<String> disabled = new LinkedHashSet<>();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final Time time;
  private final long capacityBytes;
  private long usedBytes;
  private long head;

  MemoryConsumerStore(Time time, long capacityBytes) {
    this.time = time;
    this.capacityBytes = capacityBytes;
  }

  @Override
  public Mono<Reading> findById(String id) {
    return atomically(() -> new Reading(head, nowMillis(), row(id)));
  }

  @Override
  public Mono<Reading> findByKey(String sha256) {
    return atomically(() -> new Reading(head, nowMillis(), row(owners.getOrDefault(sha256, ""))));
  }

  @Override
  public Mono<Page> list(String first, int count) {
    return atomically(
        () ->
            new Page(
                nowMillis(),
                Stream.iterate(records.ceilingKey(first), Objects::nonNull, records::higherKey)
                    .limit(count)
                    .map(this::row)
                    .toList()));
  }

  @Override
  public Mono<Outcome> replace(Write write) {
    return atomically(() -> apply(write)).doOnNext(outcome -> listeners.forEach(Runnable::run));
  }

  private Outcome apply(Write write) {
    String id = write.before().id();
    if (write.grows() && usedBytes >= capacityBytes) {
      throw StoreUnavailableException.rejected("The memory store has no room for more consumers.");
    }
    if (!row(id).equals(write.before())) {
      return Outcome.RECORD_CHANGED;
    }
    if (write.addedKeys().stream().anyMatch(owners::containsKey)) {
      return Outcome.KEY_TAKEN;
    }
    write.addedKeys().forEach(sha256 -> owners.put(sha256, id));
    write.removedKeys().forEach(owners::remove);
    records.compute(id, (same, old) -> write.json().isEmpty() ? null : write.json());
    usedBytes += bytesOf(row(id)) - bytesOf(write.before());
    disabled.remove(id);
    if (write.disabled()) {
      disabled.add(id);
    }
    log.put(++head, id);
    log.remove(head - MAX_LOG_ENTRIES);
    return Outcome.WRITTEN;
  }

  @Override
  public Mono<Changes> changesAfter(long position, int count) {
    return atomically(
        () -> {
          boolean continuous = position == head || log.containsKey(position);
          long last = continuous ? Math.min(head, position + count) : head;
          List<Row> rows =
              continuous
                  ? log.subMap(position, false, last, true).values().stream()
                      .map(this::row)
                      .toList()
                  : List.of();
          List<String> ids = continuous ? List.of() : latestDisabledIds();
          return new Changes(head, nowMillis(), !records.isEmpty(), continuous, last, ids, rows);
        });
  }

  private List<String> latestDisabledIds() {
    return disabled.stream().skip(Math.max(0, disabled.size() - MAX_DISABLED_IDS)).toList();
  }

  @Override
  public void listen(Runnable listener) {
    listeners.add(listener);
  }

  private <T> Mono<T> atomically(Supplier<T> operation) {
    return Mono.fromSupplier(
        () -> {
          synchronized (this) {
            return operation.get();
          }
        });
  }

  private Row row(String id) {
    return new Row(id, records.getOrDefault(id, ""));
  }

  private static long bytesOf(Row row) {
    return row.json().isEmpty()
        ? 0
        : BYTES_PER_ROW + BYTES_PER_CHAR * (row.id().length() + row.json().length());
  }

  private long nowMillis() {
    return time.epochMicros() / Time.MILLISECOND;
  }
}
