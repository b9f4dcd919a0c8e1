package dev.sluice.core.ratelimit.store;

import static dev.sluice.core.internal.config.Time.MILLISECOND;
import static dev.sluice.core.internal.config.Time.SECOND;
import static dev.sluice.core.ratelimit.algorithm.LeasedBucket.LEASE_EXPIRY_MICROS;
import static dev.sluice.core.ratelimit.algorithm.LeasedBucket.LONG_LEASE_EXPIRY_MICROS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.store.LimitStore.Signal;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import dev.sluice.core.ratelimit.store.StoreRequest.Ban;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseRequest;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseReturn;
import dev.sluice.core.ratelimit.store.StoreRequest.OutageCharge;
import dev.sluice.core.ratelimit.store.StoreRequest.ReturnLease;
import dev.sluice.core.ratelimit.store.StoreResult.LimitState;
import dev.sluice.core.ratelimit.store.StoreResult.OtherLeases;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a shared store does beyond every store: leases and signals. */
abstract class RedisLimitStoreContract extends LimitStoreContract {
  StoreResult lease(long at, String limits, long leaseId, long wanted) {
    return lease(at, limits, new LeaseRequest(leaseId, wanted, RECALL_TIMEOUT, 2, true));
  }

  StoreResult sharedLease(long at, String limits, long leaseId, long wanted) {
    return lease(at, limits, new LeaseRequest(leaseId, wanted, RECALL_TIMEOUT, 2, false));
  }

  private StoreResult lease(long at, String limits, LeaseRequest lease) {
    return store.executeAt(
        at, new Acquire(key(limits), List.of(1L), lease, LeaseReturn.NONE, OutageCharge.NONE));
  }

  StoreResult returnLease(long at, String limits, LeaseReturn lease) {
    return store.executeAt(at, new ReturnLease(key(limits), lease));
  }

  void awaitSignals(Signal... signals) {
    List<String> expected = Arrays.stream(signals).map(signal -> signal + " " + id).toList();
    await().until(() -> store.signals.equals(expected));
  }

  @Test
  void anExclusiveLeaseLeavesMostTokensAndOthersWaitForItsReturn() {
    assertThat(lease(0, "801/day", 1, 10_000).leased()).isEqualTo(200);
    StoreResult waiting = acquire(1, "801/day", 1);
    assertThat(waiting.admitted()).isZero();
    assertThat(waiting.otherLeases()).isEqualTo(OtherLeases.RECALLED);
    assertThat(acquire(1 + RECALL_TIMEOUT, "801/day", 1).admitted()).isOne();
    awaitSignals(Signal.RECALL);
  }

  @Test
  void sharedLeasesTogetherHoldTwoPercent() {
    acquire(0, "1000/day", 100);
    assertThat(sharedLease(0, "1000/day", 1, 10_000).leased()).isEqualTo(10);
    assertThat(lease(0, "1000/day", 2, 7).leased()).isEqualTo(7);
    assertThat(lease(0, "1000/day", 3, 10_000).leased()).isEqualTo(3);
  }

  @Test
  void sharedLeasesHoldFourPercentWhileLittleElseIsUsed() {
    assertThat(sharedLease(0, "1000/day", 1, 10_000).leased()).isEqualTo(20);
    assertThat(sharedLease(0, "1000/day", 2, 10_000).leased()).isEqualTo(18);
  }

  @Test
  void aLeaseFromTheHeadroomLeavesOthersTheirPartOfThePool() {
    sharedLease(0, "1000/day", 1, 10_000);
    acquire(0, "1000/day", 8);
    assertThat(sharedLease(0, "1000/day", 2, 10_000).leased()).isEqualTo(10);
  }

  @Test
  void aLongLeaseExpiresLaterAndDoesNotHoldUpAShortOne() {
    lease(0, "1000/s", new LeaseRequest(1, 10, RECALL_TIMEOUT, 2, false, true));
    sharedLease(0, "1000/s", 2, 7);
    assertThat(available(acquire(LONG_LEASE_EXPIRY_MICROS - 1, "1000/s"))).containsExactly(990L);
    assertThat(available(acquire(LONG_LEASE_EXPIRY_MICROS + 4 * MILLISECOND, "1000/s")))
        .containsExactly(994L);
  }

  @Test
  void aLeaseThatExpiredBehindALateReturnDoesNotRefillTheBucketTwice() {
    String limits = "100/s burst 1000";
    sharedLease(0, limits, 1, 5);
    sharedLease(0, limits, 2, 5);
    LeaseReturn late = new LeaseReturn(1, 5, List.of(0L));
    store.executeAt(
        60 * SECOND,
        new Acquire(key(limits), List.of(900L), LeaseRequest.NONE, late, OutageCharge.NONE));
    assertThat(available(acquire(60 * SECOND, limits))).containsExactly(100L);
  }

  @Test
  void eachHalfOfALeaseIsRefilledFromItsOwnStart() {
    sharedLease(0, "1000/s", 1, 10);
    acquire(SECOND, "1000/s", 20);
    LeaseReturn returned = new LeaseReturn(1, 0, List.of(5 * MILLISECOND), List.of(SECOND / 2));
    assertThat(available(returnLease(SECOND, "1000/s", returned))).containsExactly(975L);
  }

  @Test
  void aLeaseIsRecalledWhenItsHolderHasMissedFourPercent() {
    acquire(0, "1000/day", 500);
    sharedLease(0, "1000/day", 1, 10);
    acquire(0, "1000/day", 29);
    refund(0, "1000/day", 1, 0);
    awaitSignals(Signal.TOKENS_RETURNED);
    assertThat(acquire(0, "1000/day", 3).admitted()).isOne();
    awaitSignals(Signal.TOKENS_RETURNED, Signal.RECALL);
  }

  @Test
  void anExpiredLeaseCanStillBeReturnedByTheNextCall() {
    lease(0, "100/day", 1, 20);
    assertThat(available(returnLease(60 * SECOND, "100/day", new LeaseReturn(1, 20, List.of(0L)))))
        .containsExactly(99L);
  }

  @Test
  void noLeaseIsGrantedIfOneLimitAllowsNone() {
    assertThat(lease(0, "100/day, 100/day sliding-window", 1, 10).leased()).isZero();
  }

  @Test
  void leasedTokensAreUnavailableUntilTheLeaseExpiresAndThenCountAsSpent() {
    long later = LEASE_EXPIRY_MICROS + 100 * MILLISECOND;
    assertThat(lease(0, "100/s", 1, 20).leased()).isEqualTo(20);
    assertThat(available(acquire(LEASE_EXPIRY_MICROS - 1, "100/s"))).containsExactly(80L);
    assertThat(available(acquire(later, "100/s"))).containsExactly(90L);
    assertThat(available(returnLease(later, "100/s", new LeaseReturn(1, 20, List.of(0L)))))
        .containsExactly(90L);
  }

  @Test
  void aLeaseIsReturnedOnceAndItsSpentTokensAreCreditedTheirRefill() {
    lease(0, "100/s", 1, 20);
    LeaseReturn returned = new LeaseReturn(1, 5, List.of(100 * MILLISECOND));
    assertThat(available(returnLease(SECOND, "100/s", returned))).containsExactly(95L);
    assertThat(available(returnLease(SECOND, "100/s", returned))).containsExactly(95L);
  }

  @Test
  void anEmptyBucketRecallsLeasesAndWaitsForThemOnce() {
    sharedLease(0, "1000/day", 1, 10);
    assertThat(acquire(1, "1000/day", 1_000).otherLeases()).isEqualTo(OtherLeases.INSUFFICIENT);
    assertThat(acquire(1, "1000/day", 995).otherLeases()).isEqualTo(OtherLeases.RECALLED);
    assertThat(lease(2, "1000/day", 2, 5).leased()).isZero();
    assertThat(acquire(1 + RECALL_TIMEOUT, "1000/day", 995).otherLeases())
        .isEqualTo(OtherLeases.HELD);

    assertThat(available(returnLease(SECOND, "1000/day", new LeaseReturn(1, 10, List.of(0L)))))
        .containsExactly(998L);
    awaitSignals(Signal.RECALL, Signal.TOKENS_RETURNED);
  }

  @Test
  void aFixedWindowEndsItsLeases() {
    String limits = "100/10s fixed-window";
    assertThat(lease(9 * SECOND, limits, 1, 20).limits())
        .containsExactly(new LimitState(79, SECOND, 0));
    assertThat(available(acquire(10 * SECOND, limits, 60, 60))).containsExactly(40L);
    assertThat(available(returnLease(10 * SECOND, limits, new LeaseReturn(1, 20, List.of(0L)))))
        .containsExactly(40L);
  }

  @Test
  void aRefundIsSignalled() {
    acquire(0, "10/day", 3);
    refund(0, "10/day", 1, 0);
    awaitSignals(Signal.TOKENS_RETURNED);
  }

  @Test
  void aBanRecallsLeasesAndDropsCachedRefusals() {
    store.executeAt(0, new Ban(key("10/day"), 60 * SECOND));
    awaitSignals(Signal.RECALL, Signal.TOKENS_RETURNED);
  }

  @Test
  void anInspectionShowsLeasesAndRecallsThem() {
    lease(0, "100/day", 7, 10);
    Inspection.Balance balance = store.inspectAt(0, key("100/day")).balances().get(0);
    assertThat(List.of(balance.available(), balance.leased())).containsExactly(89L, 10L);
    awaitSignals(Signal.RECALL);
  }
}
