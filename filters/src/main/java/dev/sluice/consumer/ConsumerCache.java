package dev.sluice.consumer;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sluice.consumer.ConsumerStore.Changes;
import dev.sluice.consumer.ConsumerStore.Reading;
import dev.sluice.consumer.ConsumerStore.Row;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.internal.key.ConsumerDirectory.Account;
import dev.sluice.internal.key.ConsumerDirectory.Presence;
import dev.sluice.internal.key.Identity;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * This gateway's copy of the consumers that it has served. Entries do not expire. They are kept
 * current from the store's change log, at a cost that depends on the changes and not on the number
 * of entries. Three rules keep an old reading from undoing a change:
 *
 * <ol>
 *   <li>A reading from before the log position already applied is not cached, since the change that
 *       outdates it may have gone by. Any later change will still arrive.
 *   <li>Of two readings of one consumer, the one from the later head of the log wins.
 *   <li>A gap in the log starts a new generation. An entry of an older one must be read again, and
 *       serves only if that fails.
 * </ol>
 */
final class ConsumerCache {
  /** Under a second, so that a new key works in time even if its signal is lost. */
  private static final long MISS_MICROS = 500 * Time.MILLISECOND;

  private static final int MAX_MISSES = 10_000;
  private static final int BYTES_PER_SMALL_ENTRY = 250;
  private static final int BYTES_PER_RECORD = 500;
  private static final int BYTES_PER_CHAR = 4;

  /** How far the log has been applied. */
  record Cursor(int generation, long position) {}

  /** What is known about one id. The consumer and account are null if it has no record. */
  record Entry(
      @Nullable Consumer consumer,
      @Nullable Account account,
      int generation,
      long head,
      int bytes) {
    static Entry of(Row row, int generation, long head) {
      Consumer consumer = row.consumer();
      if (consumer == null) {
        return new Entry(null, null, generation, head, BYTES_PER_SMALL_ENTRY + row.id().length());
      }
      Identity user = Identity.of(row.id(), consumer.plan(), consumer.claims());
      Account account = new Account(user, consumer.disabled());
      int chars = row.id().length() + row.json().length();
      return new Entry(
          consumer, account, generation, head, BYTES_PER_RECORD + BYTES_PER_CHAR * chars);
    }

    Consumer.@Nullable Key keyWithHash(String sha256) {
      return consumer == null ? null : consumer.keyWithHash(sha256);
    }
  }

  private final Cache<String, Entry> consumers;

  /** Users without a record. They are kept apart, so that they cannot evict a disabled consumer. */
  private final Cache<String, Entry> otherUsers;

  /** Ids by the hashes of keys. These are hints: a key is valid only while its record lists it. */
  private final Cache<String, String> owners;

  private final Cache<String, Long> missedUntilMicros =
      Caches.newBuilder().maximumSize(MAX_MISSES).build();
  private final DisabledIds disabledIds = new DisabledIds();
  private final Time time;
  private volatile Cursor cursor = new Cursor(0, -1);
  private volatile Presence presence = Presence.UNKNOWN;
  private volatile long storeClockOffsetMillis;

  /** Records get {@code capacityBytes}, and the smaller tables a quarter of it each. */
  ConsumerCache(Time time, long capacityBytes) {
    this.time = time;
    this.consumers = entries(capacityBytes);
    this.otherUsers = entries(capacityBytes / 4);
    this.owners =
        Caches.newBuilder().maximumSize(capacityBytes / 4 / BYTES_PER_SMALL_ENTRY).build();
  }

  private static Cache<String, Entry> entries(long capacityBytes) {
    return Caches.newBuilder()
        .maximumWeight(capacityBytes)
        .weigher((String id, Entry entry) -> entry.bytes)
        .build();
  }

  Cursor cursor() {
    return cursor;
  }

  Presence presence() {
    return presence;
  }

  /** The store's clock, which goes on here during an outage. */
  long storeMillis() {
    return time.micros() / Time.MILLISECOND + storeClockOffsetMillis;
  }

  @Nullable Entry byId(String id) {
    Entry entry = consumers.getIfPresent(id);
    return entry == null ? otherUsers.getIfPresent(id) : entry;
  }

  /** The best answer for an id whose entry is missing or outdated, if the store cannot give one. */
  @Nullable Account lastKnown(String id) {
    if (disabledIds.contains(id)) {
      return new Account(Identity.of(id, "", Map.of()), true);
    }
    Entry entry = peek(id);
    return entry == null ? null : entry.account;
  }

  /** The entry that lists this key, expired or not. */
  @Nullable Entry byKey(String sha256) {
    String id = owners.getIfPresent(sha256);
    Entry entry = id == null ? null : consumers.getIfPresent(id);
    return entry == null || entry.keyWithHash(sha256) == null ? null : entry;
  }

  boolean isCurrent(Entry entry) {
    return entry.generation == cursor.generation;
  }

  boolean isRecentMiss(String sha256) {
    Long untilMicros = missedUntilMicros.getIfPresent(sha256);
    return untilMicros != null && time.micros() < untilMicros;
  }

  /** Takes in a look-up by id that began at {@code start}. */
  synchronized Entry add(Cursor start, Reading reading) {
    setClock(reading.nowMillis());
    Entry entry = Entry.of(reading.row(), start.generation, reading.head());
    if (isUpToDate(start, reading)) {
      put(reading.row().id(), entry);
    }
    return entry;
  }

  /** Takes in a look-up of a key that began at {@code start}. */
  synchronized Entry add(Cursor start, Reading reading, String sha256) {
    if (!reading.row().json().isEmpty()) {
      owners.put(sha256, reading.row().id());
      return add(start, reading);
    }
    if (isUpToDate(start, reading)) {
      owners.invalidate(sha256);
      missedUntilMicros.put(sha256, time.micros() + MISS_MICROS);
    }
    return Entry.of(reading.row(), start.generation, reading.head());
  }

  private boolean isUpToDate(Cursor start, Reading reading) {
    return start.generation == cursor.generation && reading.head() >= cursor.position;
  }

  /** Takes in the changes after {@code start}. Reads of the log may overlap. */
  synchronized void apply(Cursor start, Changes changes) {
    boolean overtaken =
        start.generation != cursor.generation
            || (changes.continuous() && changes.position() < cursor.position);
    if (overtaken) {
      return;
    }
    int generation = changes.continuous() ? start.generation : start.generation + 1;
    for (Row row : changes.rows()) {
      if (peek(row.id()) != null) {
        put(row.id(), Entry.of(row, generation, changes.head()));
      }
    }
    disabledIds.apply(changes);
    if (changes.position() != cursor.position) {
      missedUntilMicros.asMap().keySet().forEach(missedUntilMicros::invalidate); // Takes no lock.
    }
    setClock(changes.nowMillis());
    presence = changes.anyConsumer() ? Presence.SOME : Presence.NONE;
    cursor = new Cursor(generation, changes.position());
  }

  private void put(String id, Entry entry) {
    Entry old = peek(id);
    if (old == null || old.generation != entry.generation || old.head <= entry.head) {
      (entry.consumer == null ? otherUsers : consumers).put(id, entry);
      (entry.consumer == null ? consumers : otherUsers).invalidate(id);
    }
  }

  /** Unlike {@link #byId}, this does not count as a use. */
  private @Nullable Entry peek(String id) {
    Entry entry = consumers.policy().getIfPresentQuietly(id);
    return entry == null ? otherUsers.policy().getIfPresentQuietly(id) : entry;
  }

  private void setClock(long storeMillis) {
    storeClockOffsetMillis = storeMillis - time.micros() / Time.MILLISECOND;
  }
}
