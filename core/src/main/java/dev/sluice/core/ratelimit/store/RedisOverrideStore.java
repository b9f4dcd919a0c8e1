package dev.sluice.core.ratelimit.store;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.lease.OwnerIds;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import dev.sluice.core.ratelimit.internal.OverrideStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/**
 * Overrides in Redis: one hash. See write-override.lua. No script reads all of it: a plain command
 * lists its fields, and scripts read them in batches. A load reads only the keys that have changed
 * if {@link RecentWrites} knows them all.
 */
public final class RedisOverrideStore implements OverrideStore {
  private static final String KEY = "overrides";
  private static final String VERSION_FIELD = "version";
  private static final String NO_VERSION = "none";
  private static final int BATCH_SIZE = 250;
  private static final long EXPIRED = -Time.MILLISECOND;

  private final ScriptExecutor redis;
  private final String key;
  private final Script read;
  private final Script write;
  private final Script prune;
  private final RecentWrites recentWrites = new RecentWrites(BATCH_SIZE);

  public RedisOverrideStore(ScriptExecutor redis) {
    this.redis = redis;
    this.key = redis.key(KEY);
    this.read = redis.prepare("ratelimit/read-overrides");
    this.write = redis.prepare("ratelimit/write-override");
    this.prune = redis.prepare("ratelimit/prune-overrides");
  }

  @Override
  public Mono<Listing> load(String knownVersion) {
    return read(List.of())
        .filter(empty -> !empty.version().equals(knownVersion))
        .flatMap(
            empty ->
                empty.version().equals(NO_VERSION)
                    ? Mono.just(empty)
                    : loadChanges(knownVersion, empty.version()));
  }

  private Mono<Listing> loadChanges(String knownVersion, String version) {
    return recentWrites
        .idsBetween(knownVersion, version)
        .map(ids -> read(ids).map(changed -> new Listing(version, liveIn(changed), ids)))
        .orElseGet(() -> loadAll(version));
  }

  private static List<Entry> liveIn(Listing listing) {
    return listing.entries().stream().filter(entry -> entry.ttlMicros() != EXPIRED).toList();
  }

  /** A write meanwhile changes the version, so the next load sees it. */
  private Mono<Listing> loadAll(String version) {
    return redis
        .command(key, template -> template.<String, String>opsForHash().entries(key).collectList())
        .flatMapIterable(fields -> fields)
        .map(Map.Entry::getKey)
        .filter(field -> !field.equals(VERSION_FIELD))
        .buffer(BATCH_SIZE)
        .concatMap(this::read)
        .flatMapIterable(Listing::entries)
        .collect(Collectors.partitioningBy(entry -> entry.ttlMicros() == EXPIRED))
        .flatMap(
            byExpired -> {
              Listing listing = new Listing(version, requireNonNull(byExpired.get(false)));
              return prune(listing, requireNonNull(byExpired.get(true))).thenReturn(listing);
            });
  }

  private Mono<Listing> read(List<String> ids) {
    return redis
        .run(read, List.of(key), ids)
        .map(
            reply ->
                new Listing(
                    reply.text(),
                    reply.each(
                        row ->
                            new Entry(
                                Subject.decode(row.text()),
                                row.text(),
                                row.number() * Time.MILLISECOND))));
  }

  private Mono<Void> prune(Listing live, List<Entry> expired) {
    long lastTtlMicros =
        live.entries().stream().anyMatch(entry -> entry.ttlMicros() == NO_TTL)
            ? NO_TTL
            : live.entries().stream().mapToLong(Entry::ttlMicros).max().orElse(EXPIRED);
    List<Object> arguments = new ArrayList<>();
    arguments.add(live.version());
    arguments.add(lastTtlMicros / Time.MILLISECOND);
    expired.stream().limit(BATCH_SIZE).forEach(entry -> arguments.add(entry.subject().stateId()));
    return redis
        .run(prune, List.of(key), arguments)
        .onErrorComplete(StoreUnavailableException.class)
        .then();
  }

  @Override
  public Mono<Void> put(Entry override) {
    Subject subject = override.subject();
    long ttlMillis = override.ttlMicros() / Time.MILLISECOND;
    return write(subject, subject.encode(), override.limits(), ttlMillis).then();
  }

  @Override
  public Mono<Boolean> remove(Subject subject) {
    return write(subject);
  }

  private Mono<Boolean> write(Subject subject, Object... more) {
    String version = OwnerIds.next();
    List<?> arguments =
        Stream.concat(Stream.of(redis.channel(), version, subject.stateId()), Stream.of(more))
            .toList();
    return redis
        .run(write, List.of(key), arguments, Durability.NONE.withDeadline())
        .filter(Reply::flag)
        .doOnNext(written -> recentWrites.add(written.text(), version, subject.stateId()))
        .hasElement();
  }

  @Override
  public void listen(Runnable listener) {
    redis.onSignal(
        "written",
        KEY,
        details -> {
          String[] words = details.split(" ", -1);
          recentWrites.add(words[1], words[2], words[3]);
          listener.run();
        });
    redis.onReconnect(listener);
  }
}
