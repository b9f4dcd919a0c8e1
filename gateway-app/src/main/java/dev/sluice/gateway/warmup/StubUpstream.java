package dev.sluice.gateway.warmup;

import io.netty.util.NetUtil;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Answers every request with 200, on a loopback port, with a thread for each connection. */
final class StubUpstream implements Closeable {
  /** Each event loop of the gateway has a pool of its own. */
  private static final int MAX_CONNECTIONS = 1_024;

  private static final String RESPONSE =
      """
      HTTP/1.1 200 OK\r
      Server: warm-up\r
      Date: Thu, 01 Jan 1970 00:00:00 GMT\r
      Content-Type: application/json\r
      Content-Length: 11\r
      Connection: keep-alive\r
      \r
      {"ok":true}\
      """;

  private final ServerSocketChannel listener = ServerSocketChannel.open();
  private final ExecutorService threads =
      Executors.newFixedThreadPool(
          MAX_CONNECTIONS, new CustomizableThreadFactory("sluice-warm-up-"));

  StubUpstream() throws IOException {
    listener.bind(new InetSocketAddress(NetUtil.LOCALHOST4, 0));
    threads.execute(this::serveNextConnection);
  }

  int port() {
    return listener.socket().getLocalPort();
  }

  private void serveNextConnection() {
    try (Peer gateway = new Peer(listener.accept().socket())) {
      threads.execute(this::serveNextConnection);
      while (true) {
        gateway.receive();
        gateway.send(RESPONSE);
      }
    } catch (IOException | RejectedExecutionException closed) {
      // By the gateway or by close(). The client reports any request that has failed.
    }
  }

  /** An interrupt closes the channel on which a thread waits. */
  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
