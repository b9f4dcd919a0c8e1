package dev.sluice.gateway.warmup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;

/**
 * One end of an HTTP/1.1 connection, for messages with a stated length. An HTTP library here would
 * double what the JVM has to compile, and blur the profiles of the gateway's own use of Netty.
 */
final class Peer implements Closeable {
  private static final String LENGTH = "Content-Length:";
  private static final int READ_TIMEOUT_MILLIS = 5_000;

  private final Socket socket;
  private final BufferedReader input;

  Peer(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(READ_TIMEOUT_MILLIS);
    this.input = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
  }

  void send(String message) throws IOException {
    socket.getOutputStream().write(message.getBytes(ISO_8859_1));
  }

  /** Reads a whole message, and returns its first line. */
  String receive() throws IOException {
    String first = readLine();
    long length = 0;
    for (String field = readLine(); !field.isEmpty(); field = readLine()) {
      if (field.regionMatches(true, 0, LENGTH, 0, LENGTH.length())) {
        length = Long.parseLong(field.substring(LENGTH.length()).strip());
      }
    }
    if (input.skip(length) < length) {
      throw new EOFException();
    }
    return first;
  }

  private String readLine() throws IOException {
    String line = input.readLine();
    if (line == null) {
      throw new EOFException();
    }
    return line;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
