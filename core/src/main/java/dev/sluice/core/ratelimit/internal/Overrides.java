package dev.sluice.core.ratelimit.internal;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.RedisLifecycle;
import dev.sluice.core.ratelimit.Limit;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * This process's copy of all overrides. It is refreshed on a signal, and polled if that is lost.
 *
 * <p>One load runs at a time, and the next serves all who asked meanwhile. A load may bring just
 * the keys that have changed. The next poll then loads everything, which lets the store prune.
 */
public final class Overrides extends RedisLifecycle {
  private static final long POLL_INTERVAL_MICROS = 5 * Time.SECOND;
  private static final String UNKNOWN_VERSION = "";

  private final OverrideStore store;
  private final Consumer<String> onChange;
  private final Time time;
  private final Map<String, LimitOverride> byId = new ConcurrentHashMap<>();
  private volatile String version = UNKNOWN_VERSION;
  private volatile boolean patched;

  // Guarded by this.
  private Sinks.@Nullable Empty<Void> nextLoad;
  private boolean loading;
  private boolean nextLoadIsComplete;

  /** {@code onChange} gets the id of each key whose limits have changed. */
  public Overrides(OverrideStore store, Consumer<String> onChange, Time time) {
    this.store = store;
    this.onChange = onChange;
    this.time = time;
    store.listen(() -> tryRefresh().subscribe());
  }

  public @Nullable LimitOverride find(String id) {
    LimitOverride found = byId.get(id);
    return found == null || found.expiresAtMicros() <= time.micros() ? null : found;
  }

  public Stream<LimitOverride> all() {
    return byId.values().stream().filter(each -> each.expiresAtMicros() > time.micros());
  }

  /** Emits whether there was room. */
  public Mono<Boolean> put(OverrideStore.Entry entry) {
    return refresh()
        .then(Mono.fromSupplier(() -> hasRoomFor(entry.subject())))
        .delayUntil(fits -> fits ? store.put(entry).then(refresh()) : Mono.empty());
  }

  private boolean hasRoomFor(Subject subject) {
    return byId.size() < OverrideStore.MAX_ENTRIES
        || find(subject.stateId()) != null
        || all().count() < OverrideStore.MAX_ENTRIES;
  }

  /** Emits whether there was one. The last leaves nothing behind in the store. */
  public Mono<Boolean> remove(Subject subject) {
    return store.remove(subject).delayUntil(removed -> refresh(byId.size() <= 1));
  }

  /** Completes when a load that began after the subscription has been applied. */
  public Mono<Void> refresh() {
    return refresh(false);
  }

  private Mono<Void> refresh(boolean complete) {
    return Mono.defer(
        () -> {
          Mono<Void> loaded = joinNextLoad(complete);
          loadIfIdle();
          return loaded;
        });
  }

  private synchronized Mono<Void> joinNextLoad(boolean complete) {
    nextLoadIsComplete |= complete;
    if (nextLoad == null) {
      nextLoad = Sinks.empty();
    }
    return nextLoad.asMono();
  }

  private void loadIfIdle() {
    Sinks.Empty<Void> loaded;
    String knownVersion;
    synchronized (this) {
      if (loading || nextLoad == null) {
        return;
      }
      loading = true;
      loaded = nextLoad;
      nextLoad = null;
      knownVersion = nextLoadIsComplete ? UNKNOWN_VERSION : version;
      nextLoadIsComplete = false;
    }
    Mono.defer(() -> store.load(knownVersion))
        .doOnNext(this::apply)
        .then()
        .doOnTerminate(this::onLoadEnded)
        .subscribe(null, loaded::tryEmitError, loaded::tryEmitEmpty);
  }

  private void onLoadEnded() {
    synchronized (this) {
      loading = false;
    }
    loadIfIdle();
  }

  /** Keeps the current copy if the store is unavailable. */
  public Mono<Void> tryRefresh() {
    return refresh().onErrorComplete(StoreUnavailableException.class);
  }

  private void apply(OverrideStore.Listing listing) {
    Map<String, LimitOverride> loaded = parse(listing.entries());
    List<String> changedIds = listing.changedIds();
    List<String> covered =
        changedIds != null
            ? changedIds
            : Stream.concat(byId.keySet().stream(), loaded.keySet().stream()).distinct().toList();
    for (String id : covered) {
      LimitOverride after = loaded.get(id);
      LimitOverride before = after == null ? byId.remove(id) : byId.put(id, after);
      if (!textOf(before).equals(textOf(after))) {
        onChange.accept(id);
      }
    }
    version = listing.version();
    patched = changedIds != null;
  }

  private Map<String, LimitOverride> parse(List<OverrideStore.Entry> entries) {
    Map<String, LimitOverride> overrides = new HashMap<>();
    Map<String, List<Limit>> parsed = new HashMap<>();
    for (OverrideStore.Entry entry : entries) {
      List<Limit> limits =
          parsed.computeIfAbsent(entry.limits(), text -> Limit.parseAll(text, ZoneOffset.UTC));
      long expiresAt =
          entry.ttlMicros() == OverrideStore.NO_TTL
              ? LimitOverride.NEVER
              : time.micros() + entry.ttlMicros();
      overrides.put(
          entry.subject().stateId(),
          new LimitOverride(entry.subject(), entry.limits(), limits, expiresAt));
    }
    return overrides;
  }

  private static String textOf(@Nullable LimitOverride override) {
    return override == null ? "" : override.text();
  }

  private void schedulePoll() {
    time.after(
        POLL_INTERVAL_MICROS,
        () -> {
          if (isRunning()) {
            refresh(patched).onErrorComplete(StoreUnavailableException.class).subscribe();
            schedulePoll();
          }
        });
  }

  /** Loads them first, so that a blocked key does not get through a process that just started. */
  @Override
  protected void started() {
    tryRefresh().block();
    schedulePoll();
  }
}
