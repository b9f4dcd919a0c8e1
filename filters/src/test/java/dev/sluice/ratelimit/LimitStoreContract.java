package dev.sluice.ratelimit;

import static dev.sluice.config.Time.MILLISECOND;
import static dev.sluice.config.Time.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.ratelimit.Answer.Elsewhere;
import dev.sluice.ratelimit.Call.Report;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every store does. Times count from the start of a test. */
abstract class LimitStoreContract {
  private static final long PATIENCE = 250 * MILLISECOND;

  private final String id = UUID.randomUUID().toString();
  private ClockedStore store;

  abstract ClockedStore newStore();

  @BeforeEach
  void connect() {
    store = newStore();
  }

  Account account(String limits) {
    return new Account(id, Limit.parseAll(limits));
  }

  Answer take(long at, String limits, long... costs) {
    List<Long> each = Arrays.stream(costs).boxed().toList();
    return store.callAt(at, new Call(account(limits), each, 0, 0, PATIENCE, 0, Report.NONE));
  }

  Answer lease(long at, String limits, long leaseId, long wanted) {
    return store.callAt(
        at, new Call(account(limits), List.of(1L), leaseId, wanted, PATIENCE, 0, Report.NONE));
  }

  Answer settle(long at, String limits, Report report) {
    return store.callAt(at, Call.settle(account(limits), report));
  }

  static List<Long> left(Answer answer) {
    return answer.standings().stream().map(Standing::left).toList();
  }

  void awaitSignals(String... words) {
    await()
        .until(
            () -> store.signals.equals(Arrays.stream(words).map(word -> word + " " + id).toList()));
  }

  @Test
  void refillsSmoothlyAndKeepsFractions() {
    assertThat(take(0, "5/s", 5).standings()).containsExactly(new Standing(0, SECOND));
    assertThat(take(199 * MILLISECOND, "5/s", 1).admitted()).isZero();
    assertThat(take(300 * MILLISECOND, "5/s", 1, 1).admitted()).isEqualTo(1);
    assertThat(take(400 * MILLISECOND, "5/s", 1).admitted()).isEqualTo(1);
    assertThat(left(take(60 * SECOND, "5/s", 1))).containsExactly(4L);
  }

  @Test
  void refusalsCostNothing() {
    int[] perSecond = new int[10];
    for (int tenth = 0; tenth < 100; tenth++) {
      perSecond[tenth / 10] += take(tenth * 100L * MILLISECOND, "5/s", 1).admitted();
    }
    assertThat(perSecond).containsExactly(9, 5, 5, 5, 5, 5, 5, 5, 5, 5);
  }

  @Test
  void severalLimitsAreAllOrNothing() {
    assertThat(take(0, "2/s, 5/day", 1, 1, 1).admitted()).isEqualTo(2);
    assertThat(left(take(0, "2/s, 5/day", 1))).containsExactly(0L, 3L);
    assertThat(left(take(SECOND, "2/s, 5/day", 2))).containsExactly(0L, 1L);
    assertThat(left(take(2 * SECOND, "2/s, 5/day", 2))).containsExactly(2L, 1L);
  }

  @Test
  void largeCountsAreExact() {
    assertThat(left(take(0, "10000000/month", 1, 1, 1))).containsExactly(9_999_997L);
    assertThat(left(take(0, "1000000000000/120month", 999_999_999_998L, 1))).containsExactly(1L);
  }

  @Test
  void aChangedLimitKeepsWhatWasUsedAndLeavesOtherCountsAlone() {
    take(0, "10/day, 10/week", 4);
    assertThat(left(take(0, "5/day"))).containsExactly(1L);
    assertThat(left(take(0, "3/day"))).containsExactly(-1L);
    assertThat(left(take(0, "20/day, 10/week"))).containsExactly(16L, 6L);
  }

  @Test
  void aClockThatGoesBackNeitherMintsTokensNorStopsTheRefill() {
    take(100 * SECOND, "10/s", 10);
    assertThat(left(take(50 * SECOND, "10/s"))).containsExactly(0L);
    assertThat(left(take(50 * SECOND + 500 * MILLISECOND, "10/s"))).containsExactly(5L);
  }

  @Test
  void aLeaseLeavesMostTokensToOthers() {
    assertThat(lease(0, "801/day", 1, 10_000).leased()).isEqualTo(200);
    assertThat(lease(0, "801/day", 2, 10_000).leased()).isEqualTo(599 / 8);
    assertThat(lease(0, "801/day", 3, 7).leased()).isEqualTo(7);
  }

  @Test
  void leasedTokensTakeUpRoomUntilTheyLapseAndThenCountAsSpent() {
    assertThat(lease(0, "100/s", 1, 20).leased()).isEqualTo(20);
    assertThat(left(take(Ledger.LAPSE - 1, "100/s"))).containsExactly(80L);
    assertThat(left(take(Ledger.LAPSE + 100 * MILLISECOND, "100/s"))).containsExactly(90L);
    assertThat(left(settle(Ledger.LAPSE + 100 * MILLISECOND, "100/s", new Report(1, 20, 0))))
        .containsExactly(90L);
  }

  @Test
  void aReportReturnsUnspentTokensOnceAndCreditsTheRefillSinceTheOthersWereSpent() {
    lease(0, "100/s", 1, 20);
    Report report = new Report(1, 5, 100 * MILLISECOND);
    assertThat(left(settle(SECOND, "100/s", report))).containsExactly(95L);
    assertThat(left(settle(SECOND, "100/s", report))).containsExactly(95L);
  }

  @Test
  void anEmptyBucketRecallsLeasesAndWaitsForThemOnce() {
    lease(0, "100/day", 1, 20);
    assertThat(take(1, "100/day", 100).elsewhere()).isEqualTo(Elsewhere.NOWHERE);
    assertThat(take(1, "100/day", 90).elsewhere()).isEqualTo(Elsewhere.RECALLED);
    assertThat(lease(2, "100/day", 2, 5).leased()).isZero();
    assertThat(take(1 + PATIENCE, "100/day", 90).elsewhere()).isEqualTo(Elsewhere.HELD);

    assertThat(left(settle(SECOND, "100/day", new Report(1, 20, 0)))).containsExactly(98L);
    awaitSignals("RECALL", "BACK");
  }

  @Test
  void aRefundIsAnnouncedAndNeverOverfills() {
    take(0, "10/day", 3);
    assertThat(left(store.callAt(0, Call.refund(account("10/day"), 5)))).containsExactly(10L);
    awaitSignals("BACK");
  }
}
