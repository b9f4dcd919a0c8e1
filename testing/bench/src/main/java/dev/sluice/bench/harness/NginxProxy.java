package dev.sluice.bench.harness;

import dev.sluice.bench.tools.Nginx;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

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

  public static boolean serves(Route route) {
    return route.contender().startsWith("nginx");
  }

  private static Route route(String name) {
    return new Route("nginx-" + name, "nginx", "[]", Duration.ZERO);
  }
}
