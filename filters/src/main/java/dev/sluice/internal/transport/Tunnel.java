package dev.sluice.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.channel.Channels;
import dev.sluice.internal.channel.SilenceTimer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpServerCodec;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.NettyPipeline;

/**
 * A WebSocket after its handshake. Bytes pass both ways unread, each way at the pace of its
 * receiver, so frames of any size, pings, extensions and close codes need nothing from us.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes its channel.
public final class Tunnel implements ResponseBody {
  /** How long one side gets to take the last bytes after the other has closed. */
  private static final long LINGER_MICROS = 10 * Time.SECOND;

  private final EventLoop loop;
  private final SilenceTimer timer;
  private final Side upstream = new Side();
  private final Side client = new Side();
  private final Sinks.Empty<Void> closed = Sinks.empty();

  /** What the upstream sent before the client had the response's head. */
  private final List<byte[]> early = new ArrayList<>();

  Tunnel(Channel upstreamChannel, byte[] firstBytes, long silenceMicros) {
    loop = upstreamChannel.eventLoop();
    timer = new SilenceTimer(loop, this::discard);
    timer.start(silenceMicros);
    early.add(firstBytes);
    upstreamChannel.config().setAutoRead(false);
    upstreamChannel.pipeline().addBefore(NettyPipeline.HttpCodec, null, upstream);
  }

  /** Completes when either side has closed. */
  public Mono<Void> closed() {
    return closed.asMono();
  }

  /** Starts to pass bytes. The client's channel must be on the upstream connection's loop. */
  public Mono<Void> connect(Channel clientChannel, Mono<Void> sendHead) {
    return Mono.<Void>create(
            sink ->
                Channels.runOn(
                    loop,
                    () ->
                        sendHead.subscribe(
                            null,
                            sink::error,
                            () -> {
                              join(clientChannel);
                              clientChannel.closeFuture().addListener(done -> sink.success());
                            })))
        .doFinally(signal -> discardUnlessJoined());
  }

  private void join(Channel clientChannel) {
    ChannelHandlerContext codec = clientChannel.pipeline().context(HttpServerCodec.class);
    if (codec == null) {
      discard(); // A channel that has closed has no handlers.
      return;
    }
    clientChannel.pipeline().addBefore(codec.name(), null, client);
    early.forEach(bytes -> client.write(Unpooled.wrappedBuffer(bytes)));
    early.clear();
    client.flush();
    client.setReading(true);
    if (upstream.isOpen()) {
      upstream.setReading(true);
    } else {
      client.closeWhenFlushed();
    }
  }

  private void discardUnlessJoined() {
    Channels.runOn(
        loop,
        () -> {
          if (client.context == null) {
            discard();
          }
        });
  }

  @Override
  public void discard() {
    Channels.runOn(
        loop,
        () -> {
          timer.cancel();
          upstream.close();
          client.close();
        });
  }

  /** Stands ahead of a channel's HTTP codec, which then sees nothing more. */
  private final class Side extends ChannelInboundHandlerAdapter {
    private @Nullable ChannelHandlerContext context;

    private Side peer() {
      return this == client ? upstream : client;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext added) {
      context = added;
    }

    @Override
    public void channelRead(ChannelHandlerContext own, Object message) {
      timer.noteActivity();
      ByteBuf bytes = (ByteBuf) message;
      if (peer().context == null) {
        early.add(ByteBufUtil.getBytes(bytes));
        bytes.release();
      } else {
        peer().write(bytes);
      }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext own) {
      peer().flush();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext own) {
      peer().setReading(own.channel().isWritable());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext own, Throwable cause) {
      close();
    }

    @Override
    public void channelInactive(ChannelHandlerContext own) {
      closed.tryEmitEmpty();
      if (peer().isOpen()) {
        timer.start(LINGER_MICROS);
        peer().closeWhenFlushed();
      } else {
        timer.cancel();
      }
      own.fireChannelInactive();
    }

    boolean isOpen() {
      return context != null && context.channel().isActive();
    }

    void write(ByteBuf bytes) {
      requireNonNull(context).write(bytes);
    }

    void flush() {
      if (context != null) {
        context.flush();
      }
    }

    void setReading(boolean reading) {
      if (context != null) {
        context.channel().config().setAutoRead(reading);
      }
    }

    void closeWhenFlushed() {
      requireNonNull(context)
          .writeAndFlush(Unpooled.EMPTY_BUFFER)
          .addListener(ChannelFutureListener.CLOSE);
    }

    void close() {
      if (context != null) {
        Channels.close(context.channel());
      }
    }
  }
}
