package dev.sluice.bench.harness;

import dev.sluice.bench.tools.Nginx;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.springframework.util.FileSystemUtils;

/** nginx in the gateway's place. */
public record NginxProxy(ProcessHandle process, int port, Path log) implements ProxyProcess {
  // The locations of limit-req.conf.
  public static final Route OPEN = route("open");
  public static final Route SHUT = route("shut");

  /** limit_req, which counts on one node only and needs no Redis. */
  public static NginxProxy startLimiter(Workspace workspace, Nginx upstream)
      throws IOException, InterruptedException {
    int port = Ports.free();
    return new NginxProxy(
        Nginx.serve(workspace, "limit-req", upstream.port(), port),
        port,
        workspace.folder().resolve("limit-req.log"));
  }

  /** The example file for {@code sluice.mode: decide}, with other ports and in one process. */
  public static NginxProxy startAsking(Workspace workspace, Gateway decider, Nginx upstream)
      throws IOException, InterruptedException {
    FileSystemUtils.copyRecursively(
        Path.of("examples/proxies/nginx"), workspace.folder().resolve("nginx"));
    int port = Ports.free();
    String example =
        Files.readString(Path.of("examples/proxies/nginx.conf"))
            .replace(":8000;", ":" + port + ";")
            .replace(":8080;", ":" + decider.port() + ";")
            .replace(":9000;", ":" + upstream.port() + ";");
    Path config =
        workspace.write(
            "asking.conf", "daemon off; master_process off; error_log stderr;\n" + example);
    return new NginxProxy(
        Nginx.launch(workspace, "nginx", config), port, workspace.folder().resolve("nginx.log"));
  }

  public static boolean serves(Route route) {
    return route.contender().startsWith("nginx");
  }

  private static Route route(String name) {
    return new Route("nginx-" + name, "nginx", "[]", Duration.ZERO);
  }
}
