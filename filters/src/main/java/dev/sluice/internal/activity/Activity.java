package dev.sluice.internal.activity;

import dev.sluice.internal.key.KeySource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** Where filters report requests and refusals, for the admin API. */
public final class Activity {
  /** Ranks keys by their requests. */
  final Leaderboard busiest;

  /** Ranks keys by their refusals, which it counts as requests. */
  final Leaderboard mostRefused;

  final LastRefusals lastRefusals;

  /** The key source {@code user}, by which a refusal without a key is recorded. */
  final KeySource user;

  private final Map<String, LongAdder> refusedByRoute = new ConcurrentHashMap<>();

  Activity(
      Leaderboard busiest, Leaderboard mostRefused, LastRefusals lastRefusals, KeySource user) {
    this.busiest = busiest;
    this.mostRefused = mostRefused;
    this.lastRefusals = lastRefusals;
    this.user = user;
  }

  /** {@code name} is the filter's argument, and {@code filter} its kind, such as RateLimit. */
  public FilterActivity of(String routeId, String filter, String name) {
    return new FilterActivity(
        this,
        new LastRefusals.Origin(routeId, filter),
        name,
        refusedByRoute.computeIfAbsent(routeId, same -> new LongAdder()));
  }

  /** Each route's refusals with a status below 500, since the start. */
  public Map<String, Long> refusedByRoute() {
    return refusedByRoute.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().sum()));
  }
}
