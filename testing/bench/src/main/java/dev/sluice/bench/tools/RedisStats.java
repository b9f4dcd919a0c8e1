package dev.sluice.bench.tools;

import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.json.JsonMapper;

/** Reads a Redis server's statistics. */
public record RedisStats(RedisServer server) {
  private static final String LEADERBOARD_TAG = "{top}";
  private static final Pattern SCRIPT_MICROS =
      Pattern.compile("^cmdstat_(?:eval|fcall)\\w*:calls=\\d+,usec=(\\d+)", Pattern.MULTILINE);

  public static RedisStats start(Workspace workspace) {
    var server = RedisServer.startLocal("--appendonly", "no");
    workspace.onClose(server::close);
    return new RedisStats(server);
  }

  public String version() {
    return info("server", "redis_version");
  }

  public Duration cpu() {
    double seconds =
        Double.parseDouble(info("cpu", "used_cpu_user"))
            + Double.parseDouble(info("cpu", "used_cpu_sys"));
    return Duration.ofNanos(Math.round(seconds * 1e9));
  }

  /** The time spent inside scripts so far, the commands that they call included. */
  public Duration scriptTime() {
    long micros =
        SCRIPT_MICROS
            .matcher(server.cli("info", "commandstats"))
            .results()
            .mapToLong(line -> Long.parseLong(line.group(1)))
            .sum();
    return Duration.of(micros, ChronoUnit.MICROS);
  }

  /** The keys that appear while the action runs, less the leaderboard's. */
  public Set<String> keysAddedBy(Runnable action) {
    var before = new HashSet<>(server.keys());
    action.run();
    var added = new HashSet<>(server.keys());
    added.removeAll(before);
    added.removeIf(key -> key.contains(LEADERBOARD_TAG));
    return added;
  }

  public void deleteLeaderboard() {
    server.cli("keys", "*" + LEADERBOARD_TAG + "*").lines().forEach(key -> server.cli("del", key));
  }

  /** The longest entry of the slow log, or zero. */
  public Duration slowestLogged() {
    long micros =
        JsonMapper.shared()
            .readTree(server.cli("--json", "slowlog", "get", -1))
            .valueStream()
            .mapToLong(entry -> entry.get(2).asLong())
            .max()
            .orElse(0);
    return Duration.of(micros, ChronoUnit.MICROS);
  }

  public long usedBytes() {
    return Long.parseLong(info("memory", "used_memory"));
  }

  public long bytesOf(String key) {
    return Long.parseLong(server.cli("memory", "usage", key, "samples", "0"));
  }

  public long keyCount() {
    return Long.parseLong(server.cli("dbsize"));
  }

  private String info(String section, String field) {
    Matcher line =
        Pattern.compile("^" + field + ":(\\S+)", Pattern.MULTILINE)
            .matcher(server.cli("info", section));
    if (!line.find()) {
      throw new InvalidRunException("Redis did not report " + field);
    }
    return line.group(1);
  }
}
