package dev.sluice.gateway.warmup;

import dev.sluice.internal.config.SluiceProperties.Mode;
import io.netty.util.NetUtil;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Sends everyday requests to the routes of warm-up.yml. They vary, because compiled code is thrown
 * away when it meets a branch that was never taken before.
 */
final class WarmUpClient implements Closeable {
  private static final int CONNECTIONS = 16;
  private static final int REQUESTS_PER_NEW_CONNECTION = 8 * CONNECTIONS;
  private static final String BODY = "{\"item\":\"" + "x".repeat(200) + "\"}";

  private final Queue<Peer> connections = new ArrayDeque<>();
  private final InetSocketAddress gateway;
  private final Mode mode;
  private long requests;

  WarmUpClient(int port, Mode mode) {
    this.gateway = new InetSocketAddress(NetUtil.LOCALHOST4, port);
    this.mode = mode;
  }

  long requests() {
    return requests;
  }

  /** Sends one request on each connection, and waits for the responses. */
  void sendBatch() throws IOException {
    if (requests % REQUESTS_PER_NEW_CONNECTION == 0 && !connections.isEmpty()) {
      connections.remove().close();
    }
    while (connections.size() < CONNECTIONS) {
      connections.add(new Peer(SocketChannel.open(gateway).socket()));
    }
    for (Peer connection : connections) {
      connection.send(request(requests++));
    }
    for (Peer connection : connections) {
      String status = connection.receive();
      if (!status.startsWith("HTTP/1.1 200") && !status.startsWith("HTTP/1.1 429")) {
        throw new IOException("A request was answered with " + status);
      }
    }
  }

  private String request(long number) {
    String busyUser = "X-User: busy-" + number % 13 + "\r\n";
    return switch ((int) (number % 11)) {
      case 0 -> request("GET", "/refused", busyUser, "");
      case 1 -> request("POST", "/by-user", busyUser + "Content-Type: application/json\r\n", BODY);
      case 2 -> request("GET", "/by-address/items?page=2", "Accept: */*\r\nUser-Agent: a\r\n", "");
      case 3 -> request("GET", "/by-user/items/7", "X-User: rare-" + number % 997 + "\r\n", "");
      default -> request("GET", "/by-user", busyUser, "");
    };
  }

  private String request(String method, String target, String fields, String body) {
    String common = " HTTP/1.1\r\nHost: localhost:8080\r\n" + fields;
    if (mode == Mode.DECIDE) {
      return ("GET /" + common + "X-Forwarded-For: 192.0.2.1\r\n")
          + ("X-Forwarded-Method: " + method + "\r\nX-Forwarded-Uri: " + target + "\r\n\r\n");
    }
    String length = body.isEmpty() ? "" : "Content-Length: " + body.length() + "\r\n";
    return method + " " + target + common + length + "\r\n" + body;
  }

  @Override
  public void close() throws IOException {
    for (Peer connection : connections) {
      connection.close();
    }
  }
}
