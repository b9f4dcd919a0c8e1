package dev.sluice.core.internal.store;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.async.IntervalGate;
import dev.sluice.core.internal.config.Time;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The memory store's counterpart of Redis keys: entries that are changed atomically, and swept away
 * some time after they expire. It is no cache. A full table takes no new keys, because evicting one
 * would wipe a count or free a lock.
 *
 * @param <E> an entry, which is mutable and touched only inside {@link #update}
 */
public final class MemoryTable<E extends MemoryTable.Expiring> {
  private static final long BYTES_PER_ENTRY = 400;

  private static final long SWEEP_INTERVAL_MICROS = 2 * Time.SECOND;

  /** An entry with an expiry time. */
  public interface Expiring {
    /** The time, on {@link Time#epochMicros}, from which it equals a new entry. */
    long expiresAt();

    /** Its size beyond a few small fields. */
    default long extraBytes() {
      return 0;
    }

    /** It has grown in a table that is full, and should undo that as far as it safely can. */
    default void shrink() {}
  }

  private final Map<String, E> entries = new ConcurrentHashMap<>();
  private final IntervalGate sweepGate = new IntervalGate(SWEEP_INTERVAL_MICROS);
  private final AtomicLong bytes = new AtomicLong();
  private final Time time;
  private final Supplier<E> newEntry;
  private final long capacityBytes;

  /** A table gets a tenth of the heap. */
  public MemoryTable(Time time, Supplier<E> newEntry) {
    this(time, newEntry, Runtime.getRuntime().maxMemory() / 10);
  }

  public MemoryTable(Time time, Supplier<E> newEntry, long capacityBytes) {
    this.time = time;
    this.newEntry = newEntry;
    this.capacityBytes = capacityBytes;
  }

  /**
   * Applies {@code change} to the key's entry, or to a new one, while no other thread does.
   *
   * @throws StoreUnavailableException if the key is new and the table is full
   */
  public <R> R update(String key, Function<E, R> change) {
    long now = time.epochMicros();
    sweepIfDue(now);
    AtomicReference<R> result = new AtomicReference<>();
    entries.compute(
        key,
        (same, found) -> {
          if (found == null && bytes.get() >= capacityBytes) {
            throw StoreUnavailableException.rejected("The memory store is full. Try again.");
          }
          E entry = found == null ? newEntry.get() : found;
          long before = weightOf(found);
          result.set(change.apply(entry));
          if (bytes.get() >= capacityBytes && weightOf(entry) > before) {
            entry.shrink();
          }
          return keptUnlessExpired(entry, before, now);
        });
    return requireNonNull(result.get());
  }

  public void remove(String key) {
    bytes.addAndGet(-weightOf(entries.remove(key)));
  }

  /** The keys that have entries, expired ones too. */
  public List<String> keys() {
    return List.copyOf(entries.keySet());
  }

  private @Nullable E keptUnlessExpired(E entry, long weightBefore, long now) {
    E kept = entry.expiresAt() <= now ? null : entry;
    bytes.addAndGet(weightOf(kept) - weightBefore);
    return kept;
  }

  private long weightOf(@Nullable E entry) {
    return entry == null ? 0 : BYTES_PER_ENTRY + entry.extraBytes();
  }

  private void sweepIfDue(long now) {
    if (sweepGate.tryPass(now)) {
      time.after(
          0,
          () ->
              entries
                  .keySet()
                  .forEach(
                      key ->
                          entries.computeIfPresent(
                              key,
                              (same, entry) -> keptUnlessExpired(entry, weightOf(entry), now))));
    }
  }
}
