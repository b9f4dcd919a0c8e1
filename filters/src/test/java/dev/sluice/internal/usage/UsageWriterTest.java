package dev.sluice.internal.usage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** From what filters say about a request to the rows in the store, in virtual time. */
class UsageWriterTest {
  private static final Counts ONE = new Counts(1, 1, 0);

  /** What becomes of a write on its way to the store. */
  private enum Link {
    UP,
    DOWN,
    REPLY_LOST;

    Mono<Void> apply(Mono<Void> write) {
      return switch (this) {
        case UP -> write;
        case DOWN -> Mono.error(StoreUnavailableException.notSent("down"));
        case REPLY_LOST -> write.then(Mono.error(new StoreUnavailableException("no reply")));
      };
    }
  }

  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Time time = new Time(clock);
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final UsageStore stored = new MemoryUsageStore(time, Long.MAX_VALUE);
  private final List<Batch> sent = new ArrayList<>();
  private volatile Link link = Link.UP;
  private UsageWriter writer;
  private UsageRecorder recorder;

  private void start(long capacityBytes) {
    clock.advanceTimeTo(Instant.parse("2027-01-31T23:00:00Z"));
    UsageStore store =
        new UsageStore() {
          @Override
          public Mono<Void> add(Batch batch) {
            sent.add(batch);
            return link.apply(stored.add(batch));
          }

          @Override
          public Mono<List<StoredRow>> read(YearMonth month, int shard, RowId after, int limit) {
            return stored.read(month, shard, after, limit);
          }
        };
    writer = new UsageWriter(store, capacityBytes, Duration.ofMillis(300), registry, time);
    recorder = new UsageRecorder(writer, time);
    writer.start();
  }

  private void start() {
    start(Long.MAX_VALUE);
  }

  private RequestUsage request(String user) {
    return new RequestUsage(recorder, user, "route");
  }

  private void pass(long seconds) {
    clock.advanceTimeBy(Duration.ofSeconds(seconds));
  }

  private List<UsageRow> rows(String period) {
    return new UsageReader(stored)
        .rows(UsagePeriod.parse(period), null, UsageReader.START, Long.MAX_VALUE)
        .toStream()
        .toList();
  }

  private List<Counts> totals(String period) {
    return rows(period).stream().map(UsageRow::total).toList();
  }

  private List<Counts> totalsSoon() {
    pass(3);
    return totals("2027-01");
  }

  @Test
  void aRequestCountsOnceUnderANameAtTheCostOfTheFilterThatHasOne() {
    start();
    RequestUsage usage = request("ann");
    usage.admit("llm");
    usage.admit("llm", 4096);
    usage.admit("llm");
    usage.admit("other");
    usage.passed();
    assertThat(totalsSoon()).containsExactly(new Counts(1, 4096, 0), ONE);

    usage.settle("llm", 0);
    assertThat(totalsSoon()).containsExactly(new Counts(1, 0, 0), ONE);
  }

  @Test
  void aRefundHoldsUntilAnotherAttemptIsAdmitted() {
    start();
    RequestUsage usage = request("ann");
    usage.admit("api", 5);
    usage.refund("api");
    usage.settle("api", 7);
    usage.passed();
    assertThat(totalsSoon()).isEmpty();

    usage.admit("api", 5);
    assertThat(totalsSoon()).containsExactly(new Counts(1, 5, 0));
  }

  @Test
  void aRefusalTakesBackWhatEarlierFiltersCounted() {
    start();
    RequestUsage usage = request("ann");
    usage.admit("first", 5);
    pass(3);
    usage.refuse("second");
    usage.refuse("second");
    usage.settle("first", 9);

    assertThat(totalsSoon()).containsExactly(new Counts(0, 0, 1));
  }

  @Test
  void aSettlementGoesToTheDayOfAdmission() {
    start();
    pass(3_599);
    RequestUsage usage = request("ann");
    usage.admit("llm", 4096);
    pass(600);
    request("ann").admit("llm", 7);
    usage.settle("llm", 19);
    pass(3);

    assertThat(totals("2027-01-31")).containsExactly(new Counts(1, 19, 0));
    assertThat(totals("2027-02")).containsExactly(new Counts(1, 7, 0));
  }

  @Test
  void manyUsersAreStoredWithinThreeSecondsInBoundedBatches() {
    start();
    IntStream.range(0, 20_000).forEach(i -> request("user" + i).passed());

    assertThat(totalsSoon()).hasSize(20_000).containsOnly(ONE);
    assertThat(sent.stream().map(batch -> batch.changes().size()))
        .hasSizeLessThan(3 * RowId.SHARDS)
        .allMatch(size -> size <= Batch.MAX_CHANGES);
    sent.clear();
    pass(60);
    assertThat(sent).as("calls once traffic has ended").isEmpty();
  }

  @Test
  void anOutageAndLostRepliesChangeNoSum() {
    start();
    for (int minute = 0; minute < 120; minute++) {
      link = minute % 2 == 0 ? Link.REPLY_LOST : Link.DOWN;
      request("ann").passed();
      pass(60);
    }
    assertThat(registry.get("sluice.usage.pending").gauge().value()).isEqualTo(3);
    link = Link.UP;
    pass(1);

    assertThat(totals("2027-01")).containsExactly(new Counts(60, 60, 0));
    assertThat(totals("2027-02")).containsExactly(new Counts(60, 60, 0));
    assertThat(registry.get("sluice.usage.pending").gauge().value()).isZero();
  }

  @Test
  void noRequestIsLostToAConcurrentFlush() {
    start();
    Runnable traffic = () -> IntStream.range(0, 50_000).forEach(i -> request("ann").passed());
    CompletableFuture<Void> both =
        CompletableFuture.allOf(
            CompletableFuture.runAsync(traffic), CompletableFuture.runAsync(traffic));
    while (!both.isDone()) {
      writer.stop(); // It flushes.
    }
    writer.stop();

    assertThat(totals("2027-01")).containsExactly(new Counts(100_000, 100_000, 0));
  }

  @Test
  void aFullBufferDropsNewRowsVisiblyAndKeepsTheOthersExact() {
    start(RowId.SHARDS);
    RequestUsage early = request("ann");
    early.admit("early", 100);
    pass(3);
    link = Link.DOWN;
    request("ann").admit("kept");
    RequestUsage dropped = request("ann");
    dropped.admit("dropped", 100);
    dropped.refund("dropped");
    request("ann").admit("kept");
    early.settle("early", 30);
    link = Link.UP;

    assertThat(totalsSoon()).containsExactly(new Counts(1, 30, 0), new Counts(2, 2, 0));
    assertThat(registry.counter("sluice.usage.dropped").count()).isEqualTo(1);
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aStopDuringAnOutageLogsWhatIsLost(CapturedOutput log) {
    start();
    link = Link.REPLY_LOST;
    request("ann").admit("api", 5);
    pass(3);
    link = Link.DOWN;
    request("bob\n").admit("api", 7);
    writer.stop();

    assertThat(log.getAll())
        .contains("Usage possibly lost: day=2027-01-31 user=\"ann\" name=\"api\" requests=1 cost=5")
        .contains("Usage lost: day=2027-01-31 user=\"bob\\n\" name=\"api\" requests=1 cost=7");
  }
}
