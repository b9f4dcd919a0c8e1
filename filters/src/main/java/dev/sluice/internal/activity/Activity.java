package dev.sluice.internal.activity;

/** Where filters report requests and refusals, for the admin API. */
public final class Activity {
  private final Leaderboard board;

  Activity(Leaderboard board) {
    this.board = board;
  }

  /** {@code name} is the filter's argument, and {@code filter} its kind, such as RateLimit. */
  public FilterActivity of(String routeId, String filter, String name) {
    return new FilterActivity(board, name);
  }
}
