package dev.sluice.defer;

import static dev.sluice.SharedCluster.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.lease.OwnerIds;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.defer.JobStore.Claim;
import dev.sluice.defer.JobStore.State;
import dev.sluice.defer.JobStore.Status;
import dev.sluice.testkit.Crowd;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class JobStoreTest {
  private static final long LONG = 60 * Time.SECOND;
  private static final byte[] SEALED = {0, -1, '\n'};

  @AutoClose private final TestRedis redis = new TestRedis(CLUSTER);
  private final JobStore store = new JobStore(redis.redis());
  private final Shard shard = Shard.allOf(OwnerIds.next()).get(0);

  private JobId accept(String name, long delayMicros) {
    JobId id = new JobId(shard, name);
    assertThat(store.accept(id, SEALED, SEALED, DueTime.after(delayMicros), 100).block()).isTrue();
    return id;
  }

  /** Takes the job as a gateway would that dies at once. */
  private Claim claimBriefly(JobId id) {
    return await()
        .until(
            () -> store.claim(id, OwnerIds.next(), Time.MILLISECOND, 3).block(), Objects::nonNull);
  }

  private Status status(JobId id) {
    return store.command(id, JobStore.Command.SHOW).block();
  }

  @Test
  void onlyWhatIsDueIsFoundOrClaimedAndOnlyOnce() {
    JobId later = accept("later", LONG);
    JobId now = accept("now", 0);

    assertThat(store.due(shard, 9).block().jobs()).containsExactly(now);
    assertThat(store.due(shard, 9).block().jobs()).isEmpty();
    assertThat(store.claim(later, OwnerIds.next(), LONG, 3).block()).isNull();
    assertThat(
            Crowd.run(
                16,
                16,
                i -> store.claim(now, OwnerIds.next(), LONG, 3).blockOptional().isPresent()))
        .containsOnlyOnce(true);
    assertThat(store.due(shard, 9).block().nextInMicros())
        .isBetween(LONG / 2, LONG + Time.MILLISECOND);
  }

  @Test
  void aJobThatKillsItsGatewayEachTimeBecomesADeadLetter() {
    JobId id = accept("poison", 0);
    assertThat(Stream.generate(() -> claimBriefly(id).attempt()).limit(3)).containsExactly(1, 2, 3);

    await()
        .until(
            () ->
                store.claim(id, OwnerIds.next(), LONG, 3).block() == null
                    && status(id).state() == State.DEAD);
    assertThat(store.list(shard, JobStore.Listing.DEAD, 0, 9).block())
        .map(JobStore.Entry::id)
        .containsExactly(id);

    store.command(id, JobStore.Command.REDELIVER).block();
    Claim afresh = claimBriefly(id);
    assertThat(afresh.attempt()).isEqualTo(1);
    assertThat(afresh.sealed()).isEqualTo(SEALED);
    assertThat(store.list(shard, JobStore.Listing.DEAD, 0, 9).block()).isEmpty();
  }

  @Test
  void aPausedGatewayChangesNothingOnceAnotherHasTheJob() {
    JobId id = accept("job", 0);
    Claim paused = claimBriefly(id);
    Claim other = claimBriefly(id);
    assertThat(store.renew(paused, LONG).block()).isFalse();
    assertThat(store.end(other, State.DELIVERED, "").block()).isTrue();

    assertThat(store.retry(paused, 0, "late").block()).isFalse();
    assertThat(store.end(paused, State.DEAD, "late").block()).isFalse();
    assertThat(status(id)).isEqualTo(new Status(State.DELIVERED, 2, ""));
    assertThat(store.due(shard, 9).block().nextInMicros()).isEqualTo(JobStore.NEVER);
  }

  @Test
  void aJobThatIsCancelledAfterItWasFoundIsNotClaimed() {
    JobId id = accept("job", 0);
    store.due(shard, 9).block();
    assertThat(store.command(id, JobStore.Command.CANCEL).block().state())
        .isEqualTo(State.CANCELLED);
    assertThat(store.claim(id, OwnerIds.next(), LONG, 3).block()).isNull();
  }

  @Test
  void aClaimThatIsTakenBackCostsNoAttempt() {
    JobId id = accept("job", 0);
    store.claim(id, "in doubt", LONG, 1).block();
    store.unclaim(id, "in doubt").block();
    assertThat(store.claim(id, "next", LONG, 1).block().attempt()).isEqualTo(1);
    store.unclaim(id, "in doubt").block();
    assertThat(status(id)).isEqualTo(new Status(State.RUNNING, 1, ""));
  }

  @Test
  void oneScriptTakesAHundredEntriesOfABacklog() {
    Object[] backlog =
        IntStream.range(0, 500).boxed().flatMap(i -> Stream.of(1, "old" + i)).toArray();
    String dead = redis.redis().key("d:{" + shard.tag() + "}");
    redis.call("ZADD", dead, backlog);
    store.end(claimBriefly(accept("job", 0)), State.DEAD, "").block();
    assertThat(redis.call("ZCARD", dead).number()).isEqualTo(401);

    redis.call("ZADD", redis.redis().key("q:{" + shard.tag() + "}"), backlog);
    assertThat(store.due(shard, 1_000).block().jobs()).hasSize(100);
  }
}
