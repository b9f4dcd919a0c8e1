package dev.sluice.bench.tools;

import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The upstream, which costs far less than the gateway in front of it. */
public record Nginx(int port, Path arrivalLog) {
  /** upstream.conf logs the requests of Sluice's routes whose name starts with this. */
  public static final String WATCHED = "watched-";

  /** On the route with this id, upstream.conf reads the request's body and answers with 4 KB. */
  public static final String LARGE = "large";

  private static final Duration QUIET_PERIOD = Duration.ofMillis(200);
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  /** A request on a watched route. */
  public record Arrival(long millis, String user) {
    /** Reads a line of the log, such as {@code 1700000000.250 alice}. */
    public static Arrival parse(String line) {
      String[] words = line.split(" ", 2);
      return new Arrival(Long.parseLong(words[0].replace(".", "")), words[1]);
    }
  }

  public static Nginx start(Workspace workspace) throws IOException, InterruptedException {
    int port = Ports.free();
    serve(workspace, "upstream", port);
    return new Nginx(port, workspace.folder().resolve("arrivals.log"));
  }

  /** Starts an nginx that serves what NAME.conf says, and logs to NAME.log. */
  public static ProcessHandle serve(Workspace workspace, String name, Object... ports)
      throws IOException, InterruptedException {
    workspace.write(name + ".conf", Workspace.resource(name + ".conf").formatted(ports));
    Path config =
        workspace.write(
            "nginx-" + name + ".conf", Workspace.resource("nginx.conf").formatted(name));
    return launch(workspace, name, config);
  }

  /** Starts an nginx whose file has it write NAME.pid. */
  public static ProcessHandle launch(Workspace workspace, String name, Path config)
      throws IOException, InterruptedException {
    Path folder = workspace.folder();
    return workspace.serve(
        folder.resolve(name + ".log"),
        () -> Files.exists(folder.resolve(name + ".pid")), // written once it listens
        "nginx",
        "-p",
        folder.toString(),
        "-c",
        config.toString());
  }

  /** When this user's requests came in on the watched routes. */
  public Arrivals arrivalsOf(String user) throws IOException {
    return Arrivals.parse(Files.readAllLines(arrivalLog), user);
  }

  /**
   * Waits until at least so many requests have come and no more are coming, and empties the log.
   * Reading it while it grows would take CPU from what is being measured.
   */
  public List<Arrival> takeArrivals(long min) throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(TIMEOUT);
    while (Instant.now().isBefore(deadline)) {
      long size = Files.size(arrivalLog);
      Thread.sleep(QUIET_PERIOD.toMillis());
      List<String> lines =
          Files.size(arrivalLog) == size ? Files.readAllLines(arrivalLog) : List.of();
      if (lines.size() >= min) {
        Files.writeString(arrivalLog, "");
        return lines.stream().map(Arrival::parse).toList();
      }
    }
    throw new InvalidRunException(
        "%d of %d requests reached the upstream"
            .formatted(Files.readAllLines(arrivalLog).size(), min));
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }
}
