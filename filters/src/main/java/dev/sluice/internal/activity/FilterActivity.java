package dev.sluice.internal.activity;

import dev.sluice.internal.key.Key;
import java.util.ArrayList;
import java.util.List;
import org.springframework.web.server.ServerWebExchange;

/** Records the requests and refusals of one filter of one route. It never calls the store. */
public final class FilterActivity {
  private static final String COUNTED_IDS = FilterActivity.class.getName();

  private final Leaderboard board;
  private final String name;

  FilterActivity(Leaderboard board, String name) {
    this.board = board;
    this.name = name;
  }

  /**
   * Counts a request for its key, unless a filter already has. {@code id} is {@link Key#idIn} the
   * filter's name.
   */
  public void count(ServerWebExchange exchange, Key key, String id) {
    if (markCounted(exchange, id)) {
      board.count(name, key, id, 1, false);
    }
  }

  /** Records a refusal, and counts its request as {@link #count} does. */
  public void refused(ServerWebExchange exchange, Key key, String id, RefusalCause cause) {
    board.count(name, key, id, markCounted(exchange, id) ? 1 : 0, !cause.shadow());
  }

  private static boolean markCounted(ServerWebExchange exchange, String id) {
    List<String> counted = exchange.getAttribute(COUNTED_IDS);
    if (counted == null) {
      counted = new ArrayList<>(2);
      exchange.getAttributes().put(COUNTED_IDS, counted);
    }
    return !counted.contains(id) && counted.add(id);
  }
}
