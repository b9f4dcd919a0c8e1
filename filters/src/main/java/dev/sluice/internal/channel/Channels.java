package dev.sluice.internal.channel;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.netty.Connection;

/** Netty's channels and event loops, as both sides of a call use them. */
public final class Channels {
  private Channels() {}

  /** Runs the task on the loop: at once, if this is its thread. */
  public static void runOn(EventLoop loop, Runnable task) {
    if (loop.inEventLoop()) {
      task.run();
    } else {
      loop.execute(task);
    }
  }

  /** Closes the channel. A pool sees at once that it is not to be used again. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing can be done about a failed close.
  public static void close(Channel channel) {
    Connection.from(channel).markPersistent(false);
    channel.close();
  }

  /**
   * Holds each chunk back until the channel can take it. Reactor Netty alone would queue 128 for a
   * peer that does not read.
   */
  public static Flux<byte[]> pacedBy(Channel channel, Flux<byte[]> chunks) {
    return chunks.concatMap(
        chunk -> channel.isWritable() ? Mono.just(chunk) : writable(channel).thenReturn(chunk), 0);
  }

  /** Completes when the channel is writable or closed. */
  private static Mono<Void> writable(Channel channel) {
    return Mono.create(
        sink ->
            runOn(
                channel.eventLoop(),
                () -> {
                  if (channel.isWritable() || !channel.isActive()) {
                    sink.success();
                  } else {
                    channel.pipeline().addFirst(new WritabilityListener(sink));
                  }
                }));
  }

  private static final class WritabilityListener extends ChannelInboundHandlerAdapter {
    private final MonoSink<Void> sink;

    WritabilityListener(MonoSink<Void> sink) {
      this.sink = sink;
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      context.fireChannelWritabilityChanged();
      if (context.channel().isWritable() && !context.isRemoved()) {
        context.pipeline().remove(this);
      }
    }

    /** A closed channel removes all its handlers. */
    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
      sink.success();
    }
  }
}
