package dev.sluice.bench;

import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The upstream, which costs far less than the gateway in front of it. */
record Nginx(int port, Path arrivalLog) {
  /** nginx.conf logs the requests of Sluice's routes whose name starts with this. */
  static final String WATCHED = "watched-";

  static Nginx start(Workspace workspace) throws IOException, InterruptedException {
    int port = Ports.free();
    Path folder = workspace.folder();
    Path config = workspace.write("nginx.conf", Workspace.resource("nginx.conf").formatted(port));
    workspace.serve(
        folder.resolve("nginx.log"),
        () -> Files.exists(folder.resolve("nginx.pid")), // written once it listens
        "nginx",
        "-p",
        folder.toString(),
        "-c",
        config.toString());
    return new Nginx(port, folder.resolve("arrivals.log"));
  }

  /** When this user's requests came in on the watched routes. */
  Arrivals arrivalsOf(String user) throws IOException {
    return Arrivals.parse(Files.readAllLines(arrivalLog), user);
  }

  String url() {
    return "http://127.0.0.1:" + port;
  }
}
