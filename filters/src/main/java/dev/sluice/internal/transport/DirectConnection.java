package dev.sluice.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.channel.Channels;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;
import reactor.netty.NettyPipeline;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientRequest;

/**
 * An HTTP/1.1 connection that Gateway's client has made, with its TLS and socket settings, and that
 * Sluice then uses by itself. It takes the place of Reactor Netty's handler behind the {@link
 * Http1Connection}, which decodes the responses and closes the connection when it is idle or old.
 * Everything happens on its event loop.
 */
final class DirectConnection extends ChannelInboundHandlerAdapter {

  /**
   * One event loop's idle connections to one endpoint. There are never more than were in use at
   * once. The last to be used is taken first, so that those not needed time out.
   */
  record Pool(HttpClient connector, Deque<DirectConnection> idle) {
    Pool(HttpClient connector) {
      this(connector, new ArrayDeque<>());
    }

    @Nullable DirectConnection poll() {
      DirectConnection next = idle.pollLast();
      while (next != null && !next.isReusable()) {
        next = idle.pollLast(); // It has been closed, and has not been told yet.
      }
      return next;
    }
  }

  private final Connection connection;
  private final String host;
  private final Pool pool;

  private Transfer.@Nullable Listener listener;
  private BodySender.State uploadState = BodySender.State.SENT;

  private DirectConnection(Connection connection, String host, Pool pool) {
    this.connection = connection;
    this.host = host;
    this.pool = pool;
  }

  /** To Reactor Netty's pool, the connection stays in use until it closes. */
  static DirectConnection takeOver(HttpClientRequest unsent, Pool pool) {
    String host = requireNonNull(unsent.requestHeaders().get(HttpHeaderNames.HOST));
    DirectConnection direct = new DirectConnection((Connection) unsent, host, pool);
    Channel channel = direct.channel();
    if (channel.isActive()) {
      channel.pipeline().replace(NettyPipeline.ReactiveBridge, null, direct);
      channel.config().setAutoRead(true);
    }
    return direct;
  }

  Channel channel() {
    return connection.channel();
  }

  /** The value of a {@code Host} header for the endpoint. */
  String host() {
    return host;
  }

  BodySender.State uploadState() {
    return uploadState;
  }

  void send(FullHttpRequest request, Transfer.Listener receiver) {
    listener = receiver;
    uploadState = BodySender.State.WRITING;
    closeAfterResponseUnless(HttpUtil.isKeepAlive(request));
    channel()
        .writeAndFlush(request)
        .addListener(
            written -> {
              uploadState = written.isSuccess() ? BodySender.State.SENT : BodySender.State.FAILED;
              if (!written.isSuccess()) {
                fail(written.cause());
              }
            });
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    try {
      if (listener != null) {
        report((HttpObject) message, listener);
      }
    } finally {
      ReferenceCountUtil.release(message);
    }
  }

  private void report(HttpObject part, Transfer.Listener receiver) {
    if (part.decoderResult().isFailure()) {
      fail(part.decoderResult().cause());
    } else if (part instanceof HttpResponse head) {
      closeAfterResponseUnless(HttpUtil.isKeepAlive(head));
      receiver.onHead(head.status(), head.headers(), null);
    } else {
      receiver.onContent(((HttpContent) part).content());
      if (part instanceof LastHttpContent last) {
        listener = null;
        receiver.onTrailers(last.trailingHeaders());
        receiver.onComplete();
        release();
      }
    }
  }

  private void closeAfterResponseUnless(boolean keepAlive) {
    if (!keepAlive) {
      connection.markPersistent(false);
    }
  }

  private void release() {
    if (isReusable()) {
      channel().config().setAutoRead(true); // so that a close is seen
      pool.idle.addLast(this);
    } else {
      Channels.close(channel());
    }
  }

  private boolean isReusable() {
    return channel().isActive() && connection.isPersistent();
  }

  /** TLS has ended, though the upstream may leave the socket open. */
  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof SslCloseCompletionEvent closeNotify && closeNotify.isSuccess()) {
      Channels.close(channel());
    }
    context.fireUserEventTriggered(event);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    fail(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    pool.idle.remove(this);
    if (listener != null) {
      fail(new ClosedChannelException());
    }
  }

  private void fail(Throwable cause) {
    Transfer.Listener failed = listener;
    listener = null;
    if (failed != null) {
      failed.onError(cause);
    }
    Channels.close(channel());
  }
}
