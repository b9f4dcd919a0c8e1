package dev.sluice.internal.admission;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.core.ratelimit.local.LocalBuckets;
import dev.sluice.core.ratelimit.local.TieredRateLimiters;
import dev.sluice.core.ratelimit.store.MemoryLimitStore;
import dev.sluice.core.ratelimit.store.MemoryOverrideStore;
import dev.sluice.internal.http.RefusalException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The queues before a real limiter on the memory store, in virtual time. */
class AdmissionQueuesTest {
  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Time time = new Time(clock);
  private final RateLimiters limiters =
      new TieredRateLimiters(
          new LocalBuckets(new MemoryLimitStore(time), time, ofSeconds(1)),
          new Overrides(new MemoryOverrideStore(time), id -> {}, time),
          time);
  private final AdmissionQueues queues = new AdmissionQueues(time);
  private RateLimiter limiter = limiters.named("api", "5/s burst 1");
  private int asks;

  private final class Caller {
    final Disposable subscription;
    @Nullable Decision decision;
    @Nullable Throwable failure;
    long answeredAtMillis = -1;
    boolean gone;

    Caller(String key, long cost, long waitSeconds) {
      long deadline = time.micros() + waitSeconds * Time.SECOND;
      subscription =
          queues
              .reserve(new TokenRequest(limiter, limiter.keyOf(key), cost, deadline, () -> gone))
              .doOnTerminate(() -> answeredAtMillis = time.micros() / Time.MILLISECOND)
              .subscribe(answer -> decision = answer, error -> failure = error);
    }

    Decision decision() {
      return requireNonNull(decision);
    }

    void assertAdmittedAt(long millis) {
      assertThat(answeredAtMillis).isEqualTo(millis);
      assertThat(decision().admitted()).isTrue();
    }

    void assertRefusedAt(long millis, @Nullable Duration retryAfter) {
      assertThat(answeredAtMillis).isEqualTo(millis);
      assertThat(decision().admitted()).isFalse();
      assertThat(decision().limits()).anyMatch(LimitStatus::exceeded);
      assertThat(decision().retryAfter()).isEqualTo(Optional.ofNullable(retryAfter));
    }
  }

  private Caller call(long cost, long waitSeconds) {
    return new Caller("ann", cost, waitSeconds);
  }

  private List<Caller> calls(int count, long waitSeconds) {
    return IntStream.range(0, count).mapToObj(i -> call(1, waitSeconds)).toList();
  }

  private void limitTo(String limits) {
    limiter = limiters.named("api", limits);
  }

  /** Counts the calls of {@code reserve}, and alters their replies. */
  @SuppressWarnings("unchecked")
  private void intercept(UnaryOperator<Mono<Decision>> reply) {
    RateLimiter real = limiter;
    limiter =
        (RateLimiter)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {RateLimiter.class},
                (proxy, method, arguments) -> {
                  Object result = method.invoke(real, arguments);
                  if (!method.getName().equals("reserve")) {
                    return result;
                  }
                  asks++;
                  return reply.apply((Mono<Decision>) result);
                });
  }

  @AfterEach
  void everyPlaceIsFreed() {
    clock.advanceTimeBy(ofSeconds(30));
    assertThat(queues.size()).isZero();
  }

  @Test
  void aWaitOfOneIntervalIsEnoughThoughTheStoreTakesTime() {
    limitTo("1/s");
    intercept(reply -> reply.delayElement(Duration.ofMillis(5), clock));
    List<Caller> callers = calls(3, 1);
    clock.advanceTimeBy(ofSeconds(3));
    assertThat(callers)
        .map(caller -> caller.decision().admitted())
        .containsExactly(true, true, false);
  }

  @Test
  void servesInOrderWithTwoCallsEach() {
    intercept(reply -> reply);
    List<Caller> callers = calls(50, 10);
    clock.advanceTimeBy(ofSeconds(10));
    for (int i = 0; i < callers.size(); i++) {
      callers.get(i).assertAdmittedAt(200L * i);
    }
    assertThat(asks).isLessThanOrEqualTo(2 * callers.size());
  }

  @Test
  void smallCostsDoNotStarveALargeOne() {
    limitTo("10/s");
    call(10, 0).assertAdmittedAt(0);
    Caller large = call(10, 5);
    clock.advanceTimeBy(ofMillis(500));
    Caller small = call(1, 5);
    clock.advanceTimeBy(ofSeconds(1));
    large.assertAdmittedAt(1_000);
    small.assertAdmittedAt(1_100);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "5/s burst 1; 11; 2200",
        "2/s fixed-window; 6; 3000",
        "2/s sliding-window; 6; 3000",
        "5/s burst 1, 4/min fixed-window; 4; 60000",
        "5/s burst 1, 4/min; 4; 15000"
      })
  void refusesAtOnceWhoCannotBeServedAndSaysWhenToRetry(String limits, int served, long dueMillis) {
    limitTo(limits);
    List<Caller> inTime = calls(served, 2);
    call(1, 2).assertRefusedAt(0, ofMillis(dueMillis));
    clock.advanceTimeBy(ofMillis(dueMillis));
    assertThat(inTime).allMatch(caller -> caller.decision().admitted());
    call(1, 0).assertAdmittedAt(dueMillis);
  }

  @Test
  void nobodyWaitsWhereItCannotHelp() {
    calls(2, 5);
    call(2, 5).assertRefusedAt(0, null);
    limitTo("0/s");
    call(1, 5).assertRefusedAt(0, null);
  }

  @Test
  void aBanEndsEveryWait() {
    List<Caller> waiting = calls(3, 10).subList(1, 3);
    limiter.ban(limiter.keyOf("ann"), ofSeconds(2));
    clock.advanceTimeBy(ofMillis(200));
    assertThat(waiting).allMatch(caller -> caller.decision().outcome() == Decision.Outcome.BANNED);
    call(1, 10).assertRefusedAt(200, ofMillis(1_800));
  }

  @Test
  void whoHangsUpLeavesItsPlaceToTheNext() {
    List<Caller> callers = calls(5, 5);
    callers.get(1).subscription.dispose();
    callers.get(3).subscription.dispose();
    assertThat(queues.size()).isEqualTo(2);
    callers.get(2).gone = true;
    clock.advanceTimeBy(ofSeconds(1));
    assertThat(callers.get(2).failure).isInstanceOf(RefusalException.class);
    callers.get(4).assertAdmittedAt(200);
  }

  @Test
  void tokensThatArriveAfterAHangUpAreRefunded() {
    limitTo("1/s");
    call(1, 0);
    intercept(reply -> reply.delayElement(ofMillis(10), clock));
    Caller caller = call(1, 5);
    clock.advanceTimeBy(ofMillis(1_015));
    assertThat(asks).isEqualTo(2);
    caller.subscription.dispose();
    clock.advanceTimeBy(ofMillis(10));
    limitTo("1/s");
    call(1, 0).assertAdmittedAt(1_025);
  }

  @Test
  void aRefundShortensTheWait() {
    limitTo("1/20s");
    Decision first = call(1, 0).decision();
    Caller waiting = call(1, 20);
    limiter.refund(first, 1);
    clock.advanceTimeBy(ofSeconds(1));
    waiting.assertAdmittedAt(1_000);
  }

  @Test
  void whoLosesItsTokensToAnotherGatewayIsRefusedEarly() {
    Decision first = call(1, 0).decision();
    List<Caller> waiting = calls(5, 1);
    limiter.refund(first, -3);
    clock.advanceTimeBy(ofSeconds(1));
    waiting.get(1).assertAdmittedAt(1_000);
    waiting.get(4).assertRefusedAt(200, ofSeconds(1));
  }

  @Test
  void aStoreFailureUnderDenyFailsAllWithOneCall() {
    intercept(reply -> asks < 3 ? reply : Mono.error(new IllegalStateException("down")));
    List<Caller> waiting = calls(5, 5).subList(1, 5);
    clock.advanceTimeBy(ofMillis(200));
    assertThat(waiting).allMatch(caller -> caller.failure instanceof IllegalStateException);
    assertThat(asks).isEqualTo(3);
  }

  @Test
  void aShutdownServesOnlyThoseWhoAreDueSoon() {
    limitTo("1/2s");
    List<Caller> callers = calls(4, 60);
    queues.stop();
    clock.advanceTimeBy(ofSeconds(4));
    callers.get(2).assertAdmittedAt(4_000);
    callers.get(3).assertRefusedAt(1_000, ofSeconds(5));
  }

  @Test
  void queuesAreBoundedAndDrainWithoutRecursion() {
    limitTo("2000/10s fixed-window");
    int keys = AdmissionQueues.MAX_WAITING / AdmissionQueues.MAX_WAITING_PER_KEY;
    List<Caller> waiting = new ArrayList<>();
    for (int key = 0; key <= keys; key++) {
      String name = "user" + key;
      new Caller(name, 2_000, 0).assertAdmittedAt(0);
      for (int i = 0; key < keys && i < AdmissionQueues.MAX_WAITING_PER_KEY; i++) {
        waiting.add(new Caller(name, 1, 60));
      }
      new Caller(name, 1, 60).assertRefusedAt(0, ofSeconds(10));
    }
    clock.advanceTimeBy(ofSeconds(10));
    assertThat(waiting).allMatch(caller -> caller.decision().admitted());
  }
}
