package dev.sluice.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.sluice.config.Time;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The memory store's counterpart of Redis keys: entries that are changed atomically and that
 * expire. A full table takes no new keys. It never evicts, which would wipe a count or free a lock.
 *
 * @param <E> an entry, which is mutable and touched only inside {@link #update}
 */
public final class MemoryTable<E extends MemoryTable.Expiring> {
  /** A table gets a tenth of the heap, at some 400 bytes an entry. */
  private static final long HEAP_BYTES_PER_ENTRY = 4_000;

  /** An entry that knows when it has nothing more to say. */
  public interface Expiring {
    /** The time, on {@link Time#micros}, from which a new entry would do as well as this one. */
    long expiresAt();
  }

  private final Cache<String, E> entries;
  private final Supplier<E> blank;
  private final long capacity;

  public MemoryTable(Time time, Supplier<E> blank) {
    this(time, blank, Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_ENTRY);
  }

  MemoryTable(Time time, Supplier<E> blank, long capacity) {
    this.blank = blank;
    this.capacity = capacity;
    this.entries =
        Caffeine.newBuilder()
            .ticker(() -> time.micros() * 1_000)
            .expireAfter(
                Expiry.writing(
                    (String key, E entry) ->
                        Duration.of(
                            Math.max(0, entry.expiresAt() - time.micros()), ChronoUnit.MICROS)))
            .build();
  }

  /**
   * Applies {@code change} to the key's entry, or to a blank one, while no other thread does.
   *
   * @throws StoreUnavailable if the key is new and the table is full
   */
  public <R> R update(String key, Function<E, R> change) {
    AtomicReference<R> result = new AtomicReference<>();
    entries
        .asMap()
        .compute(
            key,
            (same, found) -> {
              if (found == null && entries.estimatedSize() >= capacity) {
                return null;
              }
              E entry = found == null ? blank.get() : found;
              result.set(change.apply(entry));
              return entry;
            });
    R outcome = result.get();
    if (outcome == null) {
      ForkJoinPool.commonPool().execute(entries::cleanUp);
      throw StoreUnavailable.unfit("The memory store is full. Try again.");
    }
    return outcome;
  }
}
