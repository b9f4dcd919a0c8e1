package dev.sluice.demo;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Serves the demo's endpoints, on loopback by default: {@code java -jar demo.jar [PORT [HOST]]}.
 */
public final class Demo implements AutoCloseable {
  private static final int DEFAULT_PORT = 8070;
  private static final int THREADS = 64;
  private static final int BACKLOG = 1024;

  /** By path. A star stands for any last segment. */
  private final Map<String, Endpoint> endpoints =
      Map.of(
          "/demo/hello",
          new Hello(),
          "/demo/sale/*",
          new Shop(),
          "/demo/pay",
          new Counter("payment", 201),
          "/demo/news",
          new Counter("edition", 200),
          "/demo/code",
          new Sms(),
          "/demo/login",
          new Login());

  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private final HttpServer server;

  private Demo(HttpServer server) {
    this.server = server;
  }

  public static void main(String[] args) throws IOException {
    int port = args.length > 0 ? Integer.parseInt(args[0]) : DEFAULT_PORT;
    start(
        port, args.length > 1 ? InetAddress.getByName(args[1]) : InetAddress.getLoopbackAddress());
    System.out.println("The demo upstream listens on port " + port);
  }

  public static Demo start(int port) throws IOException {
    return start(port, InetAddress.getLoopbackAddress());
  }

  private static Demo start(int port, InetAddress host) throws IOException {
    // The server writes head and body apart, so Nagle's algorithm would hold the body back.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    var address = new InetSocketAddress(host, port);
    var demo = new Demo(HttpServer.create(address, BACKLOG));
    demo.server.createContext("/", demo::serve);
    demo.server.createContext("/v1", new MockProvider(Demo::pause));
    demo.server.setExecutor(demo.threads);
    demo.server.start();
    return demo;
  }

  /** Slow enough to watch a stream arrive. */
  private static void pause() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(80));
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      // The gateway matches a path with a trailing slash too, and passes it on as it came.
      String path = exchange.getRequestURI().getPath().replaceFirst("/$", "");
      Endpoint endpoint =
          endpoints.getOrDefault(path, endpoints.get(path.replaceFirst("[^/]+$", "*")));
      Reply reply = endpoint == null ? Reply.NOT_FOUND : endpoint.answer(exchange);
      reply.sendTo(exchange);
    }
  }
}
