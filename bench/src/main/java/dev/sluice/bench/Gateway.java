package dev.sluice.bench;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The service's own jar in a process of its own. Boot's PropertiesLauncher adds this module's jar
 * to it, for {@link RivalsAutoConfiguration}.
 */
record Gateway(ProcessHandle process, int port, int heapMb, Path jar, Path log) {
  static final int HEAP_MB = 512;

  private static final Path SERVICE_JAR = Path.of("gateway-app/target/sluice.jar");
  private static final Path RIVALS_JAR = Path.of("bench/target/sluice-bench.jar");
  private static final int LOG_LINES_SHOWN = 20;

  static Gateway start(
      Workspace workspace, List<Route> routes, Nginx upstream, Map<String, ?> settings, int heapMb)
      throws IOException, InterruptedException {
    // Copies, as a build during the run would change the jars under the JVM.
    Path jar = workspace.copy(SERVICE_JAR);
    Path rivals = workspace.copy(RIVALS_JAR);
    Path config = workspace.write("gateway.yml", yaml(routes, upstream, settings));
    Path log = workspace.folder().resolve("gateway.log");
    int port = Ports.free();
    int managementPort = Ports.free();
    ProcessHandle process =
        workspace.serve(
            log,
            () -> isReady(managementPort),
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xms" + heapMb + "m",
            "-Xmx" + heapMb + "m",
            "-Dloader.path=" + rivals,
            "-cp",
            jar.toString(),
            "org.springframework.boot.loader.launch.PropertiesLauncher",
            "--spring.config.additional-location=" + config.toUri(),
            "--server.address=127.0.0.1",
            "--server.port=" + port,
            "--management.server.address=127.0.0.1",
            "--management.server.port=" + managementPort);
    return new Gateway(process, port, heapMb, jar, log);
  }

  String url(Route route) {
    return "http://127.0.0.1:" + port + route.path();
  }

  /** Sends one request as this user, and fails unless it is admitted. */
  void admit(Route route, String user) {
    int status = Http.to(port).get(route.path(), Traffic.USER_HEADER, user).status();
    if (status != 200) {
      throw new InvalidRunException(route.id() + ": expected 200, got " + status);
    }
  }

  /** The CPU time of all its threads so far, the collector's and the compiler's included. */
  Duration cpu() {
    return process
        .info()
        .totalCpuDuration()
        .orElseThrow(() -> new InvalidRunException("the gateway has ended"));
  }

  String endOfLog() throws IOException {
    List<String> lines = Files.readAllLines(log);
    return String.join(
        "\n", lines.subList(Math.max(0, lines.size() - LOG_LINES_SHOWN), lines.size()));
  }

  private static String yaml(List<Route> routes, Nginx upstream, Map<String, ?> settings) {
    var yaml = new StringBuilder();
    settings.forEach((name, value) -> yaml.append("%s: '%s'\n".formatted(name, value)));
    yaml.append("sluice.secret: '%s'\n".formatted(UUID.randomUUID()));
    // On a machine this busy, a healthy Redis can miss the default.
    yaml.append("sluice.redis.timeout: 2s\n");
    yaml.append("spring.cloud.gateway.server.webflux.routes:\n");
    for (Route route : routes) {
      yaml.append(
          "  - {id: %s, uri: '%s', predicates: ['Path=%s'], filters: %s}\n"
              .formatted(route.id(), upstream.url(), route.path(), route.filters()));
    }
    return yaml.toString();
  }

  private static boolean isReady(int managementPort) {
    try {
      return Http.to(managementPort).get("/actuator/health/readiness").status() == 200;
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }
}
