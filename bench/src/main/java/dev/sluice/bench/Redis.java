package dev.sluice.bench;

import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a Redis server says of itself. */
record Redis(RedisServer server) {
  static Redis start(Workspace workspace) {
    var server = RedisServer.startLocal();
    workspace.onClose(server::close);
    return new Redis(server);
  }

  String version() {
    return info("server", "redis_version");
  }

  Duration cpu() {
    double seconds =
        Double.parseDouble(info("cpu", "used_cpu_user"))
            + Double.parseDouble(info("cpu", "used_cpu_sys"));
    return Duration.ofNanos(Math.round(seconds * 1e9));
  }

  long usedBytes() {
    return Long.parseLong(info("memory", "used_memory"));
  }

  long bytesOf(String key) {
    return Long.parseLong(server.cli("memory", "usage", key));
  }

  long keyCount() {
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
