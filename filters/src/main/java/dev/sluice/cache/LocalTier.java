package dev.sluice.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Expiry;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** The entries that this gateway holds, in an eighth of its heap. */
final class LocalTier {
  private static final long HEAP = Runtime.getRuntime().maxMemory();
  private static final int BYTES_PER_ENTRY = 2_048;

  /** For how long requests stop waiting for each other after a response could not be shared. */
  private static final Duration UNSHARED_FOR = Duration.ofSeconds(10);

  private record VariantKey(CachedResource resource, String variant) {}

  private final Cache<String, CachedResource> resources =
      Caches.newBuilder().maximumSize(HEAP / 8 / BYTES_PER_ENTRY).build();
  private final Cache<VariantKey, CacheEntry> entries;
  private final Cache<String, Boolean> unshared;

  LocalTier(Time time) {
    Ticker ticker = () -> time.micros() * 1_000;
    entries =
        Caches.newBuilder()
            .ticker(ticker)
            .maximumWeight(HEAP / 8)
            .weigher((VariantKey key, CacheEntry entry) -> BYTES_PER_ENTRY + entry.result().size())
            .expireAfter(
                Expiry.writing(
                    (VariantKey key, CacheEntry entry) ->
                        Duration.of(
                            Math.max(0, entry.remainingRetentionMicros(time.micros())),
                            ChronoUnit.MICROS)))
            .build();
    unshared =
        Caches.newBuilder()
            .ticker(ticker)
            .maximumSize(10_000)
            .expireAfterWrite(UNSHARED_FOR)
            .build();
  }

  CachedResource resource(String id) {
    return resources.get(id, CachedResource::new);
  }

  @Nullable CacheEntry get(CachedResource resource, String variant) {
    return entries.getIfPresent(new VariantKey(resource, variant));
  }

  void put(CachedResource resource, String variant, CacheEntry entry) {
    entries.put(new VariantKey(resource, variant), entry);
  }

  void remove(CachedResource resource, String variant) {
    entries.invalidate(new VariantKey(resource, variant));
  }

  boolean isUnshared(CachedResource resource, String fetch) {
    return unshared.getIfPresent(resource.id + fetch) != null;
  }

  void recordShareable(CachedResource resource, String fetch, boolean shared) {
    unshared.asMap().compute(resource.id + fetch, (same, before) -> shared ? null : true);
  }

  void filled(String id) {
    CachedResource resource = resources.policy().getIfPresentQuietly(id);
    if (resource != null) {
      resource.filled();
    }
  }

  /** The resource's entries can no longer be found, and are evicted when space is needed. */
  void invalidate(String id) {
    resources.invalidate(id);
  }

  void invalidateAll(String idPrefix) {
    resources.asMap().keySet().removeIf(id -> id.startsWith(idPrefix));
  }
}
