package dev.sluice.bench;

import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The upstream, which costs far less than the gateway in front of it. */
record Nginx(int port) {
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
    return new Nginx(port);
  }

  String url() {
    return "http://127.0.0.1:" + port;
  }
}
