package dev.sluice.gateway.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.sluice.gateway.client.ClientTimeouts.Timeout;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;

/**
 * A client's connection, seen ahead of the HTTP codec. It owns the one timer, closes a connection
 * that is idle or not being read, and lets each {@link RequestHandler} check its own timeouts. All
 * of it runs on the connection's event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for these writes and closes.
final class ClientConnection extends ChannelDuplexHandler {
  /** As many stream windows as Netty allows streams, so that one unread body blocks no other. */
  private static final int HTTP2_WINDOW_BYTES = 100 * Http2CodecUtil.DEFAULT_WINDOW_SIZE;

  /** Which buffer is being written to the socket, and how far it has got. */
  private record WritePosition(int bufferIdentity, long bytesWritten) {}

  /** Null unless the peer asks about requests, instead of sending them. */
  final @Nullable QuestionReader questions;

  private final ClientTimeouts timeouts;
  private final HeadCheck heads;
  private final Timeout firstByte;
  private final Timeout idle;
  private final Timeout reader;
  private final List<RequestHandler> handlers = new ArrayList<>(1);

  private @Nullable Http1Requests http1;
  private @Nullable WritePosition lastPosition;
  private boolean hasCodec;
  private boolean hadStream;
  private boolean lingersOnClose;
  private boolean lingering;

  private ClientConnection(
      ClientTimeouts timeouts, HeadCheck heads, @Nullable QuestionReader questions) {
    this.questions = questions;
    this.timeouts = timeouts;
    this.heads = heads;
    this.firstByte = timeouts.newStallTimeout();
    this.idle = timeouts.newIdleTimeout();
    this.reader = timeouts.newStallTimeout();
  }

  static void install(
      Channel channel,
      ClientTimeouts timeouts,
      HeadCheck heads,
      @Nullable QuestionReader questions) {
    ClientConnection connection = new ClientConnection(timeouts, heads, questions);
    ChannelPipeline pipeline = channel.pipeline();
    if (pipeline.get(NettyPipeline.SslHandler) == null) {
      pipeline.addFirst(connection);
    } else {
      pipeline.addAfter(NettyPipeline.SslHandler, null, connection);
    }
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    long tickNanos = timeouts.tickNanos();
    Future<?> timer =
        context
            .executor()
            .scheduleWithFixedDelay(() -> tick(context), tickNanos, tickNanos, NANOSECONDS);
    context.channel().closeFuture().addListener(closed -> timer.cancel(false));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    if (lingering) {
      ReferenceCountUtil.release(bytes);
      return;
    }
    if (!hasCodec) {
      findCodec(context.pipeline());
    }
    if (http1 != null) {
      http1.bytesArrived();
    }
    context.fireChannelRead(bytes);
  }

  /** With TLS, there is no codec until the handshake has chosen the protocol. */
  private void findCodec(ChannelPipeline pipeline) {
    ChannelHandlerContext codec = pipeline.context(HttpServerCodec.class);
    hasCodec = codec != null || pipeline.get(Http2FrameCodec.class) != null;
    if (codec != null) {
      http1 = new Http1Requests(this, timeouts, heads);
      pipeline.addAfter(codec.name(), null, http1);
    }
  }

  void addStream(Http2StreamChannel stream) {
    if (!hadStream) {
      hadStream = true;
      stream.parent().writeAndFlush(new DefaultHttp2WindowUpdateFrame(HTTP2_WINDOW_BYTES));
    }
    stream
        .pipeline()
        .addAfter(NettyPipeline.H2ToHttp11Codec, null, new Http2Request(this, timeouts, heads));
  }

  void register(RequestHandler handler) {
    handlers.add(handler);
  }

  void unregister(RequestHandler handler) {
    handlers.remove(handler);
    if (handler instanceof Http1Requests) {
      http1 = null;
    }
  }

  void noteActivity() {
    idle.reset();
  }

  private void tick(ChannelHandlerContext context) {
    WritePosition position = writePosition(context.channel());
    boolean stuck = position != null && Objects.equals(position, lastPosition);
    lastPosition = position;
    if (!stuck) {
      reader.reset();
    }
    // A lingering connection reads for as long as a client may take to send its first byte.
    if (reader.expires(position != null) || firstByte.expires(!hasCodec || lingering)) {
      context.close();
    } else if (idle.expires(
        position == null && handlers.stream().noneMatch(RequestHandler::isBusy))) {
      context.channel().close(); // through the codec, which says GOAWAY in HTTP/2
    } else {
      List.copyOf(handlers).forEach(RequestHandler::tick);
    }
  }

  private static @Nullable WritePosition writePosition(Channel channel) {
    ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
    return unsent == null || unsent.current() == null
        ? null
        : new WritePosition(System.identityHashCode(unsent.current()), unsent.currentProgress());
  }

  /** Buffers are pooled, so the same position can recur while the client reads steadily. */
  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    reader.reset();
    context.fireChannelWritabilityChanged();
  }

  /**
   * Closing a socket with unread input resets it, and the client may lose the answer. While this is
   * set, a close ends only the output, and input is discarded until the client closes too.
   */
  void setLingerOnClose(boolean lingers) {
    lingersOnClose = lingers;
  }

  @Override
  public void close(ChannelHandlerContext context, ChannelPromise promise) {
    if (!lingersOnClose || !(context.channel() instanceof DuplexChannel socket)) {
      context.close(promise);
      return;
    }
    socket.closeFuture().addListener(closed -> promise.trySuccess());
    if (!lingering && socket.isActive()) {
      lingering = true;
      socket.shutdownOutput();
      socket.config().setAutoRead(true);
    }
  }
}
