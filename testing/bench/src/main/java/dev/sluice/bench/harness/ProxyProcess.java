package dev.sluice.bench.harness;

import dev.sluice.bench.tools.InvalidRunException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A process under test, between wrk and the upstream. */
public sealed interface ProxyProcess permits Gateway, NginxProxy {
  int LOG_LINES_SHOWN = 20;

  ProcessHandle process();

  int port();

  Path log();

  default String url(Route route) {
    return "http://127.0.0.1:" + port() + route.path();
  }

  /** The CPU time of all its threads so far, a JVM's collector and compiler included. */
  default Duration cpu() {
    return process()
        .info()
        .totalCpuDuration()
        .orElseThrow(() -> new InvalidRunException("the gateway has ended"));
  }

  default String endOfLog() throws IOException {
    List<String> lines = Files.readAllLines(log());
    return String.join(
        "\n", lines.subList(Math.max(0, lines.size() - LOG_LINES_SHOWN), lines.size()));
  }
}
