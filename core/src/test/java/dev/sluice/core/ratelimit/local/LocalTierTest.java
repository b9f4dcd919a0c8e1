package dev.sluice.core.ratelimit.local;

import static dev.sluice.core.internal.config.Time.MILLISECOND;
import static dev.sluice.core.internal.config.Time.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.Decision.Tier;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.core.ratelimit.LimiterOverloadedException;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.store.BucketKey;
import dev.sluice.core.ratelimit.store.LimitStore;
import dev.sluice.core.ratelimit.store.ModelLimitStore;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseReturn;
import dev.sluice.core.ratelimit.store.StoreRequest.ReturnLease;
import dev.sluice.testkit.Crowd;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The local tier's rules, one at a time, on virtual time. */
class LocalTierTest {
  private static long availableInStore(Simulation simulation) {
    return simulation.availableInStore().get(0);
  }

  private static int callsFor(String limits, int requestsPerSecond) {
    Simulation simulation = new Simulation(1, 2, limits).network(100, 0);
    for (int i = 0; i < 10 * requestsPerSecond; i++) {
      simulation.send(i % 2, 1);
      simulation.pass(SECOND / requestsPerSecond);
    }
    return simulation.steps().size();
  }

  @ParameterizedTest
  @ValueSource(strings = {"100000/s", "100000/s fixed-window", "10000000/day fixed-window"})
  void aHotKeyHardlyCallsTheStore(String limits) {
    assertThat(callsFor(limits, 5_000)).isLessThan(100);
  }

  @ParameterizedTest
  @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-window", "leaky-bucket"})
  void callsDoNotGrowWithAFlood(String algorithm) {
    assertThat(callsFor("50/s " + algorithm, 10_000))
        .isLessThan(1_200)
        .isLessThan(callsFor("50/s " + algorithm, 1_000) * 5 / 4);
  }

  @Test
  void aKeySeenOnceTakesOneToken() {
    Simulation simulation = new Simulation(1, 1, "1000/day");
    simulation.acquire(0);
    simulation.pass(60 * SECOND);
    assertThat(simulation.steps()).hasSize(1);
    assertThat(availableInStore(simulation)).isEqualTo(999);
  }

  @Test
  void tryAcquireTakesTokensOnlyAndAlwaysOnSubscription() {
    Simulation simulation = new Simulation(1, 1, "1000/day");
    simulation.admitted(0, 30);
    Mono<Decision> unsubscribed = simulation.limiter(0).tryAcquire(simulation.key, 1);
    assertThat(simulation.acquire(0).remaining()).isEqualTo(969);

    unsubscribed.repeat(2).subscribe();
    simulation.pass(MILLISECOND);
    assertThat(simulation.acquire(0).remaining()).isEqualTo(965);
  }

  @Test
  void aRefundGoesBackToTheLeaseThatPaidWithoutACall() {
    Simulation simulation = new Simulation(1, 1, "1000/day");
    simulation.admitted(0, 30);
    Decision leased = simulation.acquire(0);
    int calls = simulation.steps().size();

    simulation.limiter(0).refund(leased, 1);
    assertThat(simulation.acquire(0).remaining()).isEqualTo(leased.remaining());
    assertThat(simulation.steps()).hasSize(calls);
  }

  @Test
  void requestsThatComeDuringACallShareTheNext() {
    Simulation simulation = new Simulation(1, 1, "1000/day").network(10 * MILLISECOND, 0);
    IntStream.range(0, 100).forEach(i -> simulation.send(0, 1));
    simulation.pass(100 * MILLISECOND);
    assertThat(simulation.samples()).hasSize(100);
    assertThat(simulation.steps()).hasSize(2);
  }

  @Test
  void aLoneClientSeesItsRemainderFallByOne() {
    Simulation simulation = new Simulation(1, 1, "200/day");
    for (long expected = 199; expected >= 0; expected--) {
      assertThat(simulation.acquire(0).limits().get(0).remaining()).isEqualTo(expected);
    }
    assertThat(simulation.steps()).hasSizeLessThan(30);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "3/min",
        "7/s",
        "100/s, 101/h",
        "1/week",
        "9/min fixed-window",
        "9/min sliding-window",
        "2/s leaky-bucket"
      })
  void aClientThatWaitsAsToldIsAdmitted(String limits) {
    Simulation simulation = new Simulation(1, 1, limits);
    for (int round = 0; round < 5; round++) {
      Decision decision;
      do {
        decision = simulation.acquire(0);
      } while (decision.admitted());
      simulation.pass(
          decision.limits().stream().mapToLong(LimitStatus::resetInMicros).max().orElseThrow());
      assertThat(simulation.acquire(0).admitted()).isTrue();
    }
  }

  @Test
  void aClientJustUnderItsLimitOnOneOfThreeGatewaysIsNeverRefused() {
    Simulation simulation = new Simulation(1, 3, "50/s").network(MILLISECOND, 0);
    for (int i = 0; i < 45 * 60; i++) {
      simulation.send(0, 1);
      simulation.pass(SECOND / 45);
    }
    assertThat(simulation.samples())
        .hasSize(45 * 60)
        .allMatch(sample -> sample.decision().admitted());
  }

  @Test
  void unspentTokensGoBackWhenTheLeaseEnds() {
    Simulation simulation = new Simulation(1, 1, "1000/day");
    simulation.admitted(0, 30);
    assertThat(availableInStore(simulation)).isLessThan(970);
    simulation.pass(TokenLease.LONG_LIFETIME_MICROS);
    assertThat(availableInStore(simulation)).isEqualTo(970);
  }

  @Test
  void aReturnSaysWhenTheRefillOfEachHalfCouldHaveStarted() {
    Simulation simulation = new Simulation(1, 1, "600/min");
    for (int i = 0; i < 8; i++) {
      simulation.pass(SECOND);
      simulation.acquire(
          0); // The second takes a lease of 7, so its first half ends with the sixth.
    }
    simulation.buckets(0).closeAll().subscribe();
    simulation.pass(1);

    assertThat(simulation.steps()).hasSize(3);
    LeaseReturn returned = ((ReturnLease) simulation.steps().get(2).request()).lease();
    assertThat(returned.unspent()).isOne();
    assertThat(returned.refillAgesMicros()).containsExactly(500 * MILLISECOND);
    assertThat(returned.firstHalfAgesMicros()).containsExactly(2_300 * MILLISECOND);
  }

  @Test
  void unspentTokensGoBackAtShutdown() {
    Simulation simulation = new Simulation(1, 1, "1000/day");
    simulation.admitted(0, 30);
    simulation.buckets(0).closeAll().subscribe();
    simulation.pass(1);
    assertThat(availableInStore(simulation)).isEqualTo(970);
  }

  @Test
  void unspentTokensGoBackAtEviction() {
    Time time = new Time(VirtualTimeScheduler.create());
    LimitStore store = new ModelLimitStore(time);
    LocalBuckets buckets = new LocalBuckets(store, time, Simulation.TIMEOUT, 1);
    List<BucketKey> keys =
        Stream.of("a", "b", "c")
            .map(id -> new BucketKey(id, Limit.parseAll("100/day", ZoneOffset.UTC)))
            .toList();
    for (BucketKey key : keys) {
      LocalBucket bucket = buckets.get(key.id(), key.limits());
      assertThat(Flux.range(0, 3).concatMap(i -> bucket.acquire(1)).count().block()).isEqualTo(3);
    }
    await()
        .until(
            () ->
                keys.stream()
                        .map(
                            key ->
                                store
                                    .execute(new ReturnLease(key, LeaseReturn.NONE))
                                    .block()
                                    .limits()
                                    .get(0))
                        .filter(state -> state.available() == 97)
                        .count()
                    >= 2);
  }

  @Test
  void otherGatewaysLeasesAreRecalled() {
    Simulation simulation = new Simulation(1, 2, "100/day").network(MILLISECOND, 0);
    simulation.admitted(0, 10);
    assertThat(simulation.admitted(1, 100)).isEqualTo(90);
  }

  @Test
  void aKeyThatStaysOnOneOfSeveralGatewaysGetsLargeLeases() {
    Simulation simulation = new Simulation(1, 3, "1000/s").network(100, 0);
    for (int i = 0; i < 5_000; i++) {
      simulation.send(0, 1);
      simulation.pass(2 * MILLISECOND);
    }
    assertThat(simulation.steps()).hasSizeLessThan(40);
  }

  @Test
  void aDeadGatewaysLeaseIsWaitedForOnceAndCountsAsSpent() {
    Simulation simulation = new Simulation(1, 2, "100/day");
    simulation.admitted(0, 10);
    long left = availableInStore(simulation);
    simulation.kill(0);

    assertThat(simulation.admitted(1, 200)).isEqualTo(left).isLessThan(90);
    assertThat(simulation.now()).isEqualTo(Time.micros(Simulation.TIMEOUT));
    simulation.pass(60 * SECOND);
    assertThat(simulation.acquire(1).admitted()).isFalse();
  }

  @Test
  void aRefundClearsAnotherGatewaysCachedRefusal() {
    Simulation simulation = new Simulation(1, 2, "1/day");
    Decision charged = simulation.acquire(0);
    simulation.acquire(1);
    assertThat(simulation.acquire(1).tier()).isEqualTo(Tier.LOCAL);

    simulation.limiter(0).refund(charged, 1);
    simulation.pass(MILLISECOND);
    assertThat(simulation.acquire(1).admitted()).isTrue();
  }

  @Test
  void aCostAboveTheBurstIsRefusedPermanentlyWithoutACall() {
    Simulation simulation = new Simulation(1, 1, "10/s burst 5");
    simulation.send(0, 6);
    assertThat(simulation.samples().get(0).decision().limits())
        .singleElement()
        .matches(status -> status.exceeded() && status.resetInMicros() == LimitStatus.NEVER);
    assertThat(simulation.steps()).isEmpty();
  }

  @Test
  void withoutTheStoreAGatewayEnforcesItsShareOfWhatWasLeft() {
    Simulation simulation = new Simulation(1, 3, "100/day").fallingBackLocally();
    simulation.admitted(0, 9);
    simulation.pass(TokenLease.LONG_LIFETIME_MICROS);
    simulation.network(0, 1);
    assertThat(simulation.admitted(0, 60)).isEqualTo(30);
    assertThat(simulation.admitted(1, 60)).isEqualTo(34);

    simulation.network(0, 0);
    assertThat(simulation.acquire(0).tier()).isEqualTo(Tier.STORE);
    simulation.pass(TokenLease.LONG_LIFETIME_MICROS);
    simulation.network(0, 1);
    assertThat(simulation.admitted(0, 10)).as("in a second outage").isZero();
  }

  @Test
  void tooManyWaitersAreRefusedAtOnce() {
    Simulation simulation = new Simulation(1, 1, "1000/s").fallingBackLocally().network(0, 1);
    IntStream.range(0, 10_000).forEach(i -> simulation.send(0, 1));
    StepVerifier.create(simulation.limiter(0).reserve(simulation.key, 1))
        .expectError(LimiterOverloadedException.class)
        .verify(Duration.ofSeconds(5));
  }

  @Test
  void realThreadsNeverOverspendALease() {
    Time time = Time.real();
    LocalBuckets buckets = new LocalBuckets(new ModelLimitStore(time), time, Simulation.TIMEOUT);
    RateLimiter limiter = Simulation.limiter(buckets, time, RateLimiterConfig.of("50000/120month"));
    List<Boolean> admitted =
        Crowd.run(60_000, 8, i -> limiter.tryAcquireBlocking("ann", 1).admitted());
    assertThat(Collections.frequency(admitted, true)).isEqualTo(50_000);
  }
}
