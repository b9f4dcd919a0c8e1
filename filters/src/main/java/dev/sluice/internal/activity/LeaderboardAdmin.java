package dev.sluice.internal.activity;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.AdminResource.Operation;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Mono;

/** The leaderboard in the admin API. */
record LeaderboardAdmin(Leaderboard board, Time time) implements AdminResource {
  record Row(String name, String key, String id, long requests, long refused) {}

  record Top(String period, List<Row> consumers) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of("GET top?period", this::top);
  }

  private Mono<Top> top(AdminRequest request) {
    String period =
        LeaderboardPeriod.parse(
            request.parameter("period").orElse("hour"), time.wallClock().instant());
    return board
        .top(period)
        .map(
            usage ->
                new Row(
                    usage.subject().name(),
                    usage.subject().key(),
                    usage.subject().id(),
                    usage.requests(),
                    usage.refused()))
        .collectList()
        .map(rows -> new Top(period, rows));
  }
}
