package dev.sluice.internal.activity;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.http.RefusalException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The leaderboard and the refusals in the admin API. */
record ActivityAdmin(Activity activity, KeyLookup lookup, Time time) implements AdminResource {
  record TopRow(String name, String key, String id, long requests, long refused) {
    static TopRow of(Usage usage) {
      Subject subject = usage.subject();
      return new TopRow(
          subject.name(), subject.key(), subject.id(), usage.requests(), usage.refused());
    }
  }

  record Top(String period, List<TopRow> consumers) {}

  record RefusedRow(
      String name, String key, String id, long refused, @Nullable Refusal lastRefusal) {
    static RefusedRow of(Usage refusals, Map<String, Refusal> lastById) {
      Subject subject = refusals.subject();
      return new RefusedRow(
          subject.name(),
          subject.key(),
          subject.id(),
          refusals.requests(),
          lastById.get(subject.stateId()));
    }
  }

  record Refused(String period, List<RefusedRow> refusals) {}

  record UserActivity(String user, @Nullable Refusal lastRefusal) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "GET top?period", this::top,
        "GET refusals?period", this::refused,
        "GET activity?user", this::user,
        "GET activity/NAME?key&id", request -> lookup.find(request, List.of()));
  }

  private Mono<Top> top(AdminRequest request) {
    String period = periodOf(request);
    return activity
        .busiest
        .top(period)
        .map(TopRow::of)
        .collectList()
        .map(rows -> new Top(period, rows));
  }

  private Mono<Refused> refused(AdminRequest request) {
    String period = periodOf(request);
    return activity
        .mostRefused
        .top(period)
        .collectList()
        .flatMap(this::withLastRefusals)
        .map(rows -> new Refused(period, rows));
  }

  private Mono<List<RefusedRow>> withLastRefusals(List<Usage> ranked) {
    return activity
        .lastRefusals
        .find(ranked.stream().map(usage -> usage.subject().stateId()).toList())
        .map(last -> ranked.stream().map(usage -> RefusedRow.of(usage, last)).toList());
  }

  private Mono<UserActivity> user(AdminRequest request) {
    String user =
        request
            .parameter("user")
            .orElseThrow(
                () ->
                    RefusalException.badRequest(
                        "Give user=ID, or ask for activity/NAME?key=VALUE."));
    String id = LastRefusals.userId(user);
    return activity
        .lastRefusals
        .find(List.of(id))
        .map(last -> new UserActivity(user, last.get(id)));
  }

  private String periodOf(AdminRequest request) {
    Instant now = time.wallClock().instant();
    return request
        .parameter("period", text -> LeaderboardPeriod.parse(text, now))
        .orElse(LeaderboardPeriod.HOUR.nameAt(now));
  }
}
