package dev.sluice.cache;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.redis.MemoryUse;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import dev.sluice.core.internal.store.BackgroundRetry;
import dev.sluice.core.internal.store.Caches;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The shared tier in Redis: a hash for each resource, and in its slot one for each variant. */
final class RedisSharedTier implements SharedTier {
  private static final String RESOURCE_PREFIX = "c:";
  private static final int MAX_PENDING_INVALIDATIONS = 10_000;

  private final ScriptExecutor redis;
  private final Time time;
  private final Script lookup;
  private final Script finish;
  private final Script invalidate;
  private final Script purged;

  /**
   * Resources whose invalidation Redis has not confirmed. Their entries in Redis must not be used.
   */
  private final Set<String> pendingInvalidations =
      Collections.newSetFromMap(
          Caches.newBuilder()
              .maximumSize(MAX_PENDING_INVALIDATIONS)
              .<String, Boolean>build()
              .asMap());

  RedisSharedTier(ScriptExecutor redis, LocalTier local, Time time) {
    this.redis = redis;
    this.time = time;
    this.lookup = redis.prepare("cache/lookup");
    this.finish = redis.prepare("cache/finish");
    this.invalidate = redis.prepare("cache/invalidate");
    this.purged = redis.prepare("cache/purged");
    redis.onSignal("purged", RESOURCE_PREFIX, local::invalidateAll);
    redis.onSignal("filled", RESOURCE_PREFIX, local::filled);
    redis.onSignal("invalid", RESOURCE_PREFIX, local::invalidate);
    redis.onReconnect(
        () -> {
          local.invalidateAll(""); // Signals may have been missed.
          Flux.fromIterable(pendingInvalidations).flatMap(this::invalidate).subscribe();
        });
  }

  @Override
  public Mono<Lookup> lookup(FillRequest fillRequest, List<String> vary, LookupMode mode) {
    if (pendingInvalidations.contains(fillRequest.resource())) {
      return invalidate(fillRequest.resource()).thenReturn(new Fill("", null));
    }
    List<String> keys =
        List.of(
            keyOf(fillRequest.resource()), keyOf(fillRequest.resource(), fillRequest.variant()));
    List<?> arguments =
        List.of(
            fillRequest.owner(),
            FILL_LEASE_MICROS / Time.MILLISECOND,
            String.join(",", vary),
            Values.word(mode),
            hasMemory(fillRequest));
    long sentAtMicros = time.micros();
    return redis.run(lookup, keys, arguments).map(reply -> lookupIn(reply, sentAtMicros));
  }

  private static Lookup lookupIn(Reply reply, long sentAtMicros) {
    return switch (reply.text()) {
      case "found" -> new Found(entryIn(reply, sentAtMicros));
      case "varies" -> new VariesBy(Values.items(reply.text()).toList());
      case "filling" -> new Filling();
      default -> new Fill(reply.text(), reply.hasMore() ? entryIn(reply, sentAtMicros) : null);
    };
  }

  /** The age includes the time that the reply was in transit. */
  private static CacheEntry entryIn(Reply reply, long sentAtMicros) {
    return CacheEntry.read(reply.bytes(), sentAtMicros - reply.number() * Time.MILLISECOND);
  }

  @Override
  public Mono<Boolean> renew(FillRequest fillRequest) {
    return finish(
            fillRequest,
            "",
            fillRequest.variant(),
            List.of("renew", FILL_LEASE_MICROS / Time.MILLISECOND))
        .map(Reply::flag);
  }

  @Override
  public Mono<Void> store(FillRequest fillRequest, String epoch, String variant, CacheEntry entry) {
    if (!hasMemory(fillRequest)) {
      return abandon(fillRequest, epoch, true);
    }
    long now = time.micros();
    List<Object> action =
        new ArrayList<>(List.of("store", entry.bytes(), String.join(",", entry.vary())));
    LongStream.of(
            entry.age(now),
            entry.lifetimeMicros(),
            entry.staleWhileRevalidateMicros(),
            Math.max(Time.MILLISECOND, entry.remainingRetentionMicros(now)))
        .forEach(micros -> action.add(micros / Time.MILLISECOND));
    return finish(fillRequest, epoch, variant, action).then();
  }

  @Override
  public Mono<Void> abandon(FillRequest fillRequest, String epoch, boolean obsolete) {
    return finish(fillRequest, epoch, fillRequest.variant(), List.of(obsolete ? "drop" : "keep"))
        .then();
  }

  private Mono<Reply> finish(
      FillRequest fillRequest, String epoch, String variant, List<?> action) {
    List<String> keys =
        List.of(
            keyOf(fillRequest.resource()),
            keyOf(fillRequest.resource(), fillRequest.variant()),
            keyOf(fillRequest.resource(), variant));
    return redis.run(
        finish,
        keys,
        Stream.concat(Stream.of(redis.channel(), fillRequest.owner(), epoch), action.stream())
            .toList());
  }

  @Override
  public Mono<Void> invalidate(String resource) {
    pendingInvalidations.add(resource);
    Mono<Reply> call = redis.run(invalidate, List.of(keyOf(resource)), List.of(redis.channel()));
    return BackgroundRetry.call(
            call.doOnNext(done -> pendingInvalidations.remove(resource)),
            time,
            BackgroundRetry.Budget.CACHE)
        .then();
  }

  /** The key of a variant has that of its resource in it. */
  @Override
  public Mono<Void> purge(String idPrefix) {
    return redis
        .deleteMatching("[ce]*:" + idPrefix + "*")
        .then(redis.run(purged, List.of(keyOf(idPrefix)), List.of(redis.channel())))
        .then();
  }

  private boolean hasMemory(FillRequest fillRequest) {
    return redis.hasMemoryFor(keyOf(fillRequest.resource()), MemoryUse.CACHE);
  }

  private String keyOf(String resource) {
    return redis.key(RESOURCE_PREFIX + resource);
  }

  private String keyOf(String resource, String variant) {
    return redis.key("e:{" + keyOf(resource) + "}" + variant);
  }
}
