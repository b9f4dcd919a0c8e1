package dev.sluice.chaos.checks;

import static dev.sluice.chaos.Clock.SECOND;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.sluice.chaos.Event.Call;
import dev.sluice.chaos.Event.RecordedUsage;
import dev.sluice.chaos.Event.UpstreamRequest;
import dev.sluice.chaos.History;
import dev.sluice.chaos.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Each consumer's usage is what the upstream saw, and its refusals are the 429s that it got.
 *
 * <p>A call may be missing only if its gateway was killed, or a master lost its data, before the
 * call was surely stored. One may be counted without having arrived only if its client cannot know
 * whether it was admitted.
 */
public final class UsageChecks {
  /** How far behind usage may be. */
  public static final long MAX_DELAY_MICROS = 5 * SECOND;

  private final Outages outages;
  private final Set<Long> arrived;
  private final List<String> violations = new ArrayList<>();
  private long evidence;

  private UsageChecks(History history) {
    this.outages = new Outages(history);
    this.arrived = history.all(UpstreamRequest.class).map(UpstreamRequest::call).collect(toSet());
  }

  static CheckResult exact(History history) {
    UsageChecks checks = new UsageChecks(history);
    Map<Long, List<RecordedUsage>> recorded =
        history.all(RecordedUsage.class).collect(groupingBy(RecordedUsage::consumer));
    history
        .calls(Route.METERED)
        .collect(groupingBy(Call::key))
        .forEach((key, calls) -> checks.check(calls, recorded.getOrDefault(key, List.of())));
    return new CheckResult(checks.evidence, checks.violations);
  }

  private void check(List<Call> calls, List<RecordedUsage> rows) {
    long requests = sum(rows, RecordedUsage::requests);
    long cost = sum(rows, RecordedUsage::cost);
    compare("requests", requests, calls, call -> arrived.contains(call.id()));
    compare("refusals", sum(rows, RecordedUsage::refused), calls, call -> call.status() == 429);
    if (cost != requests * Route.Settings.COST) {
      violations.add(
          "consumer %d has a cost of %d for %d requests"
              .formatted(calls.get(0).key(), cost, requests));
    }
  }

  private void compare(String what, long recorded, List<Call> calls, Predicate<Call> counts) {
    long least =
        calls.stream()
            .filter(counts)
            .filter(call -> !outages.mayHaveLostBuffered(call, MAX_DELAY_MICROS))
            .count();
    long most = calls.stream().filter(counts.or(this::hasUnknownOutcome)).count();
    evidence += least;
    if (recorded < least || recorded > most) {
      violations.add(
          "consumer %d has %d %s, not %d to %d"
              .formatted(calls.get(0).key(), recorded, what, least, most));
    }
  }

  private boolean hasUnknownOutcome(Call call) {
    return !arrived.contains(call.id()) && call.status() != 429 && call.status() != 503;
  }

  private static long sum(List<RecordedUsage> rows, ToLongFunction<RecordedUsage> member) {
    return rows.stream().mapToLong(member).sum();
  }
}
