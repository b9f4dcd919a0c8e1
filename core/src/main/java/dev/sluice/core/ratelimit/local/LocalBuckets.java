package dev.sluice.core.ratelimit.local;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisLifecycle;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.store.BucketKey;
import dev.sluice.core.ratelimit.store.LimitStore;
import dev.sluice.core.ratelimit.store.LimitStore.Signal;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The buckets of recently used keys. Leases are returned at eviction and at shutdown. */
public final class LocalBuckets extends RedisLifecycle {
  /** A bucket takes some 700 bytes, so they get a sixth of the heap at most. */
  private static final long HEAP_BYTES_PER_KEY = 4_096;

  /** Beside the memory store they only limit the keys that it has no room for, within its share. */
  private static final long HEAP_BYTES_PER_OVERFLOW_KEY = 65_536;

  /** One key has several buckets only where routes, plans or reloads give it different limits. */
  private static final int MAX_BUCKETS_PER_KEY = 8;

  private static final int CLOSE_CONCURRENCY = 256;
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(3);

  private final Cache<String, List<LocalBucket>> byId;
  private final LimitStore store;
  private final SettlementQueue settlements;
  private final Time time;
  private final long recallTimeoutMicros;

  public LocalBuckets(LimitStore store, Time time, Duration recallTimeout) {
    this(
        store,
        time,
        recallTimeout,
        Runtime.getRuntime().maxMemory()
            / (store.isShared() ? HEAP_BYTES_PER_KEY : HEAP_BYTES_PER_OVERFLOW_KEY));
  }

  LocalBuckets(LimitStore store, Time time, Duration recallTimeout, long maxKeys) {
    this.store = store;
    this.settlements = new SettlementQueue(maxKeys, time);
    this.time = time;
    this.recallTimeoutMicros = Time.micros(recallTimeout);
    this.byId =
        Caches.newBuilder()
            .maximumSize(maxKeys)
            .<String, List<LocalBucket>>evictionListener(
                (id, evicted, cause) ->
                    requireNonNull(evicted).forEach(bucket -> bucket.close().subscribe()))
            .build();
    store.listen(this::onSignal);
  }

  boolean isStoreShared() {
    return store.isShared();
  }

  LocalBucket get(String id, List<Limit> limits) {
    LocalBucket known = find(byId.getIfPresent(id), limits);
    if (known != null) {
      return known;
    }
    List<LocalBucket> buckets =
        byId.asMap()
            .compute(id, (same, old) -> find(old, limits) != null ? old : add(old, id, limits));
    return requireNonNull(find(buckets, limits));
  }

  /** A bucket that is pushed out of the list returns its lease when that expires. */
  private List<LocalBucket> add(@Nullable List<LocalBucket> old, String id, List<Limit> limits) {
    LocalBucket added =
        new LocalBucket(new BucketKey(id, limits), store, settlements, time, recallTimeoutMicros);
    return old == null
        ? List.of(added)
        : Stream.concat(Stream.of(added), old.stream()).limit(MAX_BUCKETS_PER_KEY).toList();
  }

  private static @Nullable LocalBucket find(
      @Nullable List<LocalBucket> buckets, List<Limit> limits) {
    if (buckets != null) {
      for (LocalBucket bucket : buckets) {
        if (bucket.key.limits().equals(limits)) {
          return bucket;
        }
      }
    }
    return null;
  }

  /** Returns a key's leases and drops its cached refusals. */
  public void invalidate(String id) {
    onSignal(Signal.RECALL, id);
    onSignal(Signal.TOKENS_RETURNED, id);
  }

  private void onSignal(Signal signal, String id) {
    List<LocalBucket> buckets = byId.policy().getIfPresentQuietly(id);
    if (buckets != null) {
      buckets.forEach(
          signal == Signal.RECALL ? LocalBucket::onRecall : LocalBucket::onTokensReturned);
    }
  }

  /** Returns every lease, charges what is owed, and drops every bucket. */
  Mono<Void> closeAll() {
    return Flux.fromIterable(byId.asMap().values())
        .flatMapIterable(buckets -> buckets)
        .flatMap(LocalBucket::close, CLOSE_CONCURRENCY)
        .then(Mono.defer(settlements::close))
        .then(Mono.fromRunnable(byId::invalidateAll));
  }

  @Override
  protected void stopped() {
    closeAll().take(SHUTDOWN_TIMEOUT).block();
  }
}
