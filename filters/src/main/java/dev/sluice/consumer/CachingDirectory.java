package dev.sluice.consumer;

import dev.sluice.consumer.ConsumerCache.Cursor;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.ConsumerDirectory;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import reactor.core.publisher.Mono;

/** Answers from the cache, and reads the store for what is not there. */
final class CachingDirectory implements ConsumerDirectory {
  private static final Problem TOO_MANY_MISSES =
      Problem.of(HttpStatus.TOO_MANY_REQUESTS, "This address has sent too many unknown API keys.")
          .retryAfter(1);

  // Anybody can send keys, so these must not use up the look-ups of verified users.
  private final SharedLookups<ConsumerCache.Entry> keyLookups = new SharedLookups<>();
  private final SharedLookups<ConsumerCache.Entry> idLookups = new SharedLookups<>();

  private final ConsumerStore store;
  private final ConsumerCache cache;
  private final ChangeFollower follower;
  private final MissLimiter misses;

  CachingDirectory(ConsumerStore store, ConsumerCache cache, ChangeFollower follower, Time time) {
    this.store = store;
    this.cache = cache;
    this.follower = follower;
    this.misses = new MissLimiter(time);
  }

  @Override
  public void follow() {
    follower.follow();
  }

  @Override
  public Presence presence() {
    return cache.presence();
  }

  @Override
  public Mono<Account> byKey(String sha256, Supplier<String> clientAddress) {
    ConsumerCache.Entry known = cache.byKey(sha256);
    if (known != null && cache.isCurrent(known)) {
      return accountOf(known, sha256);
    }
    Mono<ConsumerCache.Entry> read =
        known == null
            ? lookUpUnknownKey(sha256, clientAddress.get())
            : keyLookups
                .run(sha256, () -> readKey(sha256))
                .onErrorReturn(StoreUnavailableException.class, known);
    return read.flatMap(entry -> accountOf(entry, sha256));
  }

  private Mono<ConsumerCache.Entry> lookUpUnknownKey(String sha256, String address) {
    if (misses.isBlocked(address)) {
      return Mono.error(new RefusalException(TOO_MANY_MISSES));
    }
    if (cache.isRecentMiss(sha256)) {
      return Mono.empty();
    }
    return keyLookups.run(
        sha256,
        () ->
            readKey(sha256)
                .doOnNext(
                    entry -> {
                      if (entry.account() == null) {
                        misses.countMiss(address);
                      }
                    }));
  }

  private Mono<ConsumerCache.Entry> readKey(String sha256) {
    Cursor start = cache.cursor();
    return store.findByKey(sha256).map(reading -> cache.add(start, reading, sha256));
  }

  private Mono<Account> accountOf(ConsumerCache.Entry entry, String sha256) {
    Consumer.Key key = entry.keyWithHash(sha256);
    return key == null || key.isExpiredAt(cache.storeMillis())
        ? Mono.empty()
        : Mono.justOrEmpty(entry.account());
  }

  @Override
  public Mono<Account> byId(String id) {
    if (cache.presence() == Presence.NONE) {
      return Mono.empty();
    }
    ConsumerCache.Entry known = cache.byId(id);
    if (known != null && cache.isCurrent(known)) {
      return Mono.justOrEmpty(known.account());
    }
    if (!Consumer.isValidId(id)) {
      return Mono.empty();
    }
    return idLookups
        .run(id, () -> readId(id))
        .mapNotNull(ConsumerCache.Entry::account)
        .onErrorResume(
            StoreUnavailableException.class, outage -> Mono.justOrEmpty(cache.lastKnown(id)));
  }

  private Mono<ConsumerCache.Entry> readId(String id) {
    Cursor start = cache.cursor();
    return store.findById(id).map(reading -> cache.add(start, reading));
  }
}
