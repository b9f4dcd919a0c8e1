package dev.sluice.consumer;

import static dev.sluice.consumer.ConsumerStoreContract.hash;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.ConsumerDirectory;
import dev.sluice.internal.key.ConsumerDirectory.Account;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** One gateway in virtual time, while another one changes the consumers. */
class CachingDirectoryTest {
  private static final Duration POLL = Duration.ofNanos(ChangeFollower.POLL_INTERVAL_MICROS * 1000);

  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Time time = new Time(clock);
  private final ConsumerStore store = new MemoryConsumerStore(time, 1 << 24);
  private final Consumers admin = ConsumerStoreContract.consumersIn(store);
  private final Link link = new Link();
  private final ConsumerCache cache = new ConsumerCache(time, 1 << 20);
  private final ChangeFollower follower = new ChangeFollower(link, cache, time);
  private final ConsumerDirectory directory = new CachingDirectory(link, cache, follower, time);

  /** This gateway's way to the store. */
  private final class Link implements ConsumerStore {
    boolean down;
    boolean losesSignals;
    Duration lookupDelay = Duration.ZERO;
    int lookups;

    private <T> Mono<T> call(Mono<T> call) {
      return Mono.defer(() -> down ? Mono.error(StoreUnavailableException.notSent("down")) : call);
    }

    private Mono<Reading> lookUp(Mono<Reading> read) {
      lookups++;
      return call(lookupDelay.isZero() ? read : read.delayElement(lookupDelay, clock));
    }

    @Override
    public Mono<Reading> findById(String id) {
      return lookUp(store.findById(id));
    }

    @Override
    public Mono<Reading> findByKey(String sha256) {
      return lookUp(store.findByKey(sha256));
    }

    @Override
    public Mono<Page> list(String first, int count) {
      return call(store.list(first, count));
    }

    @Override
    public Mono<Outcome> replace(Write write) {
      return call(store.replace(write));
    }

    @Override
    public Mono<Changes> changesAfter(long position, int count) {
      return call(store.changesAfter(position, count));
    }

    @Override
    public void listen(Runnable listener) {
      store.listen(
          () -> {
            if (!losesSignals) {
              listener.run();
            }
          });
    }
  }

  @BeforeEach
  void annHasAKey() {
    set("ann", "free", false);
    admin.addKey("ann", "k", hash("key"), null).block();
    follower.start();
    directory.follow();
  }

  private void set(String id, String plan, boolean disabled) {
    admin.save(id, old -> new Consumer(plan, Map.of(), disabled, old.keys())).block();
  }

  private static CompletableFuture<String> describe(Mono<Account> account) {
    return account
        .map(found -> found.disabled() ? "disabled" : found.user().plan())
        .defaultIfEmpty("none")
        .onErrorReturn(StoreUnavailableException.class, "unavailable")
        .onErrorReturn(RefusalException.class, "too many")
        .toFuture();
  }

  private CompletableFuture<String> ask(String key, String address) {
    return describe(directory.byKey(hash(key), () -> address));
  }

  private String byKey(String key) {
    return ask(key, "192.0.2.1").getNow("waiting");
  }

  private String byId(String id) {
    return describe(directory.byId(id)).getNow("waiting");
  }

  @Test
  void aKnownKeyFollowsChangesWithoutAnotherLookup() {
    assertThat(byKey("key")).isEqualTo("free");
    clock.advanceTimeBy(Duration.ofHours(1));
    set("ann", "pro", false);
    assertThat(byKey("key")).isEqualTo("pro");

    link.losesSignals = true;
    IntStream.range(0, 3 * ChangeFollower.CHANGES_PER_CALL).forEach(i -> set("c" + i, "", false));
    set("ann", "pro", true);
    assertThat(byKey("key")).isEqualTo("pro");
    clock.advanceTimeBy(POLL);
    assertThat(byKey("key")).isEqualTo("disabled");
    assertThat(link.lookups).isEqualTo(1);
  }

  @Test
  void aSlowLookupDoesNotBringARevokedKeyBack() {
    link.lookupDelay = Duration.ofMillis(200);
    CompletableFuture<String> slow = ask("key", "192.0.2.1");
    admin.revokeKey("ann", "k").block();
    clock.advanceTimeBy(link.lookupDelay);
    link.lookupDelay = Duration.ZERO;

    assertThat(slow).isCompletedWithValue("free");
    assertThat(byKey("key")).isEqualTo("none");
  }

  @Test
  void inAnOutageKnownKeysWorkUntilTheirTtlEnds() {
    admin.addKey("ann", "brief", hash("brief"), Duration.ofMinutes(1)).block();
    admin.addKey("ann", "revoked", hash("revoked"), null).block();
    assertThat(List.of("key", "brief", "revoked")).map(this::byKey).containsOnly("free");
    admin.revokeKey("ann", "revoked").block();
    link.down = true;

    clock.advanceTimeBy(Duration.ofSeconds(59));
    assertThat(byKey("brief")).isEqualTo("free");
    clock.advanceTimeBy(Duration.ofSeconds(1));
    assertThat(List.of("key", "brief", "revoked", "other"))
        .map(this::byKey)
        .containsExactly("free", "none", "unavailable", "unavailable");
  }

  @Test
  void inAnOutageADisabledUserIsRefusedEvenIfNeverServed() {
    set("cy", "", true);
    set("dee", "", true);
    set("dee", "", false);
    ConsumerCache fresh = new ConsumerCache(time, 1 << 20);
    new ChangeFollower(store, fresh, time).readOnce().block();
    link.down = true;

    assertThat(List.of("cy", "dee")).map(this::byId).containsExactly("disabled", "none");
    assertThat(fresh.lastKnown("cy").disabled()).as("on a gateway that started later").isTrue();
    assertThat(fresh.lastKnown("dee")).isNull();
  }

  @Test
  void onlyTheLatestDisabledUsersAreKept() {
    IntStream.rangeClosed(0, ConsumerStore.MAX_DISABLED_IDS).forEach(i -> set("c" + i, "", true));
    link.down = true;
    assertThat(List.of("c0", "c1")).map(this::byId).containsExactly("none", "disabled");
  }

  @Test
  void inAnOutageAUserWhoIsNotCachedHasNoConsumer() {
    assertThat(byId("bob")).isEqualTo("none");
    set("bob", "", true);
    link.down = true;
    assertThat(List.of("bob", "ann")).map(this::byId).containsExactly("disabled", "none");

    link.down = false;
    assertThat(byId("ann")).isEqualTo("free");
  }

  @Test
  void afterAGapInTheLogEntriesAreReadAgainAndServeOnlyIfThatFails() {
    assertThat(byKey("key")).isEqualTo("free");
    link.losesSignals = true;
    admin.revokeKey("ann", "k").block();
    IntStream.range(0, MemoryConsumerStore.MAX_LOG_ENTRIES).forEach(i -> set("bob", "", false));
    clock.advanceTimeBy(POLL);

    link.down = true;
    assertThat(byKey("key")).isEqualTo("free");
    link.down = false;
    assertThat(byKey("key")).isEqualTo("none");
    link.down = true;
    clock.advanceTimeBy(POLL);
    assertThat(byKey("key")).isEqualTo("unavailable");
  }

  @Test
  void aMissIsCachedForUnderASecondOrUntilTheNextSignal() {
    assertThat(List.of("new", "new", "newer")).map(this::byKey).containsOnly("none");
    assertThat(link.lookups).isEqualTo(2);
    admin.addKey("ann", "new", hash("new"), null).block();
    assertThat(List.of("new", "newer")).map(this::byKey).containsExactly("free", "none");

    link.losesSignals = true;
    admin.addKey("ann", "newer", hash("newer"), null).block();
    clock.advanceTimeBy(Duration.ofMillis(999));
    assertThat(byKey("newer")).isEqualTo("free");
  }

  @Test
  void afterFiftyMissesAnAddressIsRefusedForKeysThatAreNotKnown() {
    assertThat(byKey("key")).isEqualTo("free");
    assertThat(IntStream.range(0, 50).mapToObj(i -> byKey("guess" + i))).containsOnly("none");

    assertThat(List.of("guess", "key")).map(this::byKey).containsExactly("too many", "free");
    assertThat(ask("guess", "192.0.2.2")).isCompletedWithValue("none");
    clock.advanceTimeBy(Duration.ofSeconds(1));
    assertThat(byKey("guess")).isEqualTo("none");
  }

  @Test
  void lookupsInFlightAreSharedAndBounded() {
    link.lookupDelay = Duration.ofMillis(100);
    List<CompletableFuture<String>> same = List.of(ask("key", "a"), ask("key", "b"));
    same.get(0).cancel(true);
    assertThat(IntStream.range(1, SharedLookups.MAX_IN_FLIGHT).mapToObj(i -> byKey("guess" + i)))
        .containsOnly("waiting");
    assertThat(byKey("one more")).isEqualTo("unavailable");
    assertThat(link.lookups).isEqualTo(SharedLookups.MAX_IN_FLIGHT);
    assertThat(byId("ann")).isEqualTo("waiting");

    clock.advanceTimeBy(link.lookupDelay);
    assertThat(same.get(1)).isCompletedWithValue("free");
  }

  @Test
  void withoutConsumersUsersAreNotLookedUp() {
    admin.delete("ann").block();
    assertThat(byId("bob")).isEqualTo("none");
    assertThat(link.lookups).isZero();
  }
}
