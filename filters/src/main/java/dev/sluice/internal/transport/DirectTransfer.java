package dev.sluice.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.http.RequestBody;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.NettyOutbound;
import reactor.netty.http.client.HttpClientRequest;

/**
 * A transfer of a small request in one write on a {@link DirectConnection}. It spares the client,
 * the pool acquisition and the inbound queue that a {@link ReactorTransfer} sets up for each
 * request.
 */
final class DirectTransfer implements Transfer {

  private static final Set<HttpMethod> USUALLY_WITHOUT_BODY =
      Set.of(HttpMethod.GET, HttpMethod.HEAD, HttpMethod.DELETE);

  private final DirectConnection.Pool pool;

  /** Null once ended, since a connection holds on to the transfer that made it. */
  private @Nullable Listener listener;

  private @Nullable ClearableSender takeOver;
  private @Nullable Disposable connecting;
  private @Nullable DirectConnection connection;

  DirectTransfer(DirectConnection.Pool pool, Listener listener) {
    this.pool = pool;
    this.listener = listener;
  }

  static boolean canCarry(UpstreamRequest request) {
    return request.kind() == UpstreamRequest.Kind.PLAIN
        && request.body() instanceof RequestBody.Whole whole
        && whole.body().isSmall();
  }

  @Override
  public void start() {
    DirectConnection idle = pool.poll();
    if (idle != null) {
      send(idle);
    } else {
      takeOver = new ClearableSender(this::takeOver);
      connecting =
          pool.connector()
              .request(HttpMethod.GET)
              .uri("/")
              .send(takeOver)
              .response()
              .subscribe(null, this::onNotConnected);
    }
  }

  /** Reactor Netty's own request is never sent. */
  private Publisher<Void> takeOver(HttpClientRequest unsent, NettyOutbound outbound) {
    send(DirectConnection.takeOver(unsent, pool));
    return Mono.never();
  }

  private void onNotConnected(Throwable cause) {
    Listener waiting = listener;
    if (waiting != null) {
      waiting.onError(cause);
    }
  }

  private void send(DirectConnection taken) {
    Listener sender = requireNonNull(listener);
    UpstreamRequest request = sender.request();
    connection = taken;
    try {
      FullHttpRequest message = encode(request, taken.host());
      if (sender.onConnected(taken.channel(), request.method())) {
        taken.send(message, sender);
      }
    } catch (RuntimeException failure) {
      sender.onError(failure);
    }
  }

  private static FullHttpRequest encode(UpstreamRequest request, String host) {
    byte[] body = ((RequestBody.Whole) request.body()).body().bytes();
    HttpHeaders headers = request.headers().copy(); // Another attempt may have another host.
    headers.remove(HttpHeaderNames.TRANSFER_ENCODING);
    if (!headers.contains(HttpHeaderNames.HOST)) {
      headers.add(HttpHeaderNames.HOST, host);
    }
    if (body.length > 0
        || !USUALLY_WITHOUT_BODY.contains(request.method())
        || headers.contains(HttpHeaderNames.CONTENT_LENGTH)) {
      headers.setInt(HttpHeaderNames.CONTENT_LENGTH, body.length);
    }
    return new DefaultFullHttpRequest(
        HttpVersion.HTTP_1_1,
        request.method(),
        request.target(),
        Unpooled.wrappedBuffer(body),
        headers,
        EmptyHttpHeaders.INSTANCE);
  }

  @Override
  public @Nullable Channel channel() {
    return connection == null ? null : connection.channel();
  }

  @Override
  public BodySender.State uploadState() {
    return connection == null ? BodySender.State.WRITING : connection.uploadState();
  }

  @Override
  public boolean awaitsClient() {
    return false;
  }

  @Override
  public void end() {
    listener = null;
    if (takeOver != null) {
      takeOver.clear();
    }
    if (connecting != null && connection == null) {
      connecting.dispose();
    }
  }
}
