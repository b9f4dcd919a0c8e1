package dev.sluice.core.ratelimit.internal;

import dev.sluice.core.internal.key.Subject;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Where the limits that operators have given single keys are kept. */
public interface OverrideStore {
  int MAX_ENTRIES = 10_000;
  long NO_TTL = 0;

  /** {@code ttlMicros} is the time left, or {@link #NO_TTL}. */
  record Entry(Subject subject, String limits, long ttlMicros) {}

  /**
   * The version changes with every write.
   *
   * @param changedIds null if the listing is complete. Otherwise it covers just the keys with these
   *     ids, which have been set or removed since the caller's version
   */
  record Listing(String version, List<Entry> entries, @Nullable List<String> changedIds) {
    public Listing(String version, List<Entry> entries) {
      this(version, entries, null);
    }
  }

  /** Is empty if the caller has the current version, and complete for an unknown one. */
  Mono<Listing> load(String knownVersion);

  Mono<Void> put(Entry entry);

  /** Emits whether there was one. */
  Mono<Boolean> remove(Subject subject);

  /** The listener runs when another process may have written. Such signals can be lost. */
  void listen(Runnable listener);
}
