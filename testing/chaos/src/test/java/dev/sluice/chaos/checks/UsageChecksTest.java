package dev.sluice.chaos.checks;

import static dev.sluice.chaos.checks.HistoryBuilder.interval;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.chaos.Event.DataLoss;
import dev.sluice.chaos.Event.RecordedUsage;
import dev.sluice.chaos.Event.Sample;
import dev.sluice.chaos.Route;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UsageChecksTest {
  private static final long COST = Route.Settings.COST;

  /** Two requests at 1 s, one at 10 s, and a refusal at 20 s. */
  private static List<String> violations(
      HistoryBuilder history, long requests, long cost, long refused) {
    return history
        .forwardedCalls(2, Route.METERED, 1_000, 1_010)
        .forwardedCalls(1, Route.METERED, 10_000, 10_010)
        .call(Route.METERED, 20_000, 20_010, 429, "")
        .add(new RecordedUsage(interval(30_000, 30_010), 1, requests, cost, refused))
        .violations(Check.USAGE);
  }

  private static HistoryBuilder healthy() {
    return HistoryBuilder.healthyUntil(30_000);
  }

  private static HistoryBuilder killedAt12Seconds() {
    return HistoryBuilder.sampledUntil(
        30_000,
        (time, gateway) ->
            new Sample(
                interval(time, time),
                gateway,
                time < 12_000 ? 1 : 2,
                3,
                Set.of("a"),
                false,
                true,
                Map.of()));
  }

  @Test
  void withoutFaultsUsageMustBeExact() {
    assertThat(violations(healthy(), 3, 3 * COST, 1)).isEmpty();
    assertThat(violations(healthy(), 2, 2 * COST, 1))
        .containsExactly("consumer 1 has 2 requests, not 3 to 3");
    assertThat(violations(healthy(), 4, 4 * COST, 1)).hasSize(1);
    assertThat(violations(healthy(), 3, 3, 1)).hasSize(1);
    assertThat(violations(healthy(), 3, 3 * COST, 2)).hasSize(1);
  }

  @Test
  void aKilledGatewayMayLoseOnlyItsLastSeconds() {
    assertThat(violations(killedAt12Seconds(), 2, 2 * COST, 1)).isEmpty();
    assertThat(violations(killedAt12Seconds(), 1, COST, 1)).hasSize(1);
    assertThat(violations(killedAt12Seconds(), 4, 4 * COST, 1)).hasSize(1);
  }

  @Test
  void aRestartFromASnapshotMayLoseOnlyWhatWasWrittenSince() {
    DataLoss loss = new DataLoss(interval(12_000, 13_000));

    assertThat(violations(healthy().add(loss), 2, 2 * COST, 1)).isEmpty();
    assertThat(violations(healthy().add(loss), 1, COST, 1)).hasSize(1);
  }

  @Test
  void aConsumerWithoutARowHasUsedNothing() {
    assertThat(healthy().forwardedCalls(1, Route.METERED, 0, 10).violations(Check.USAGE))
        .hasSize(1);
  }
}
