package dev.sluice.gateway.client;

import dev.sluice.gateway.client.ClientTimeouts.Timeout;
import dev.sluice.internal.http.Problem;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpServerUpgradeHandler;
import io.netty.handler.codec.http2.CleartextHttp2ServerUpgradeHandler.PriorKnowledgeUpgradeEvent;
import org.jspecify.annotations.Nullable;

/** The requests of one HTTP/1.1 connection. */
final class Http1Requests extends RequestHandler {
  private final Timeout head;
  private boolean headHasBegun;
  private boolean hadRequest;

  Http1Requests(ClientConnection connection, ClientTimeouts timeouts, HeadCheck heads) {
    super(connection, timeouts, heads);
    this.head = timeouts.newStallTimeout();
  }

  /** Called ahead of the codec, which shows nothing of a head until it is whole. */
  void bytesArrived() {
    headHasBegun |= !bodyIsOpen();
  }

  @Override
  @Nullable Problem accept(HttpRequest request) {
    headHasBegun = false;
    head.reset();
    if (!hadRequest) {
      hadRequest = true;
      // "Upgrade: h2c" is ignored. Netty's handler answers 413 if such a request has a body.
      if (context.pipeline().get(HttpServerUpgradeHandler.class) != null) {
        context.pipeline().remove(HttpServerUpgradeHandler.class);
      }
    }
    return heads.checkHttp1(request);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    super.channelRead(context, message);
    if (unanswered() > 1) {
      // Reactor Netty would queue pipelined bodies without bound. It reads on in their turn.
      context.channel().config().setAutoRead(false);
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    context.fireUserEventTriggered(event);
    if (event instanceof PriorKnowledgeUpgradeEvent) {
      context.pipeline().remove(this);
    }
  }

  @Override
  void tick() {
    if (head.expires(headHasBegun && !isBusy() && !isClosing())) {
      passAsLast(RefusedHead.unreadable(timeouts.lateHead()));
    }
    super.tick();
  }

  @Override
  boolean bodyMayPause() {
    return false;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The caller holds the promise.
  void writeEnd(Object message, ChannelPromise promise) {
    connection.setLingerOnClose(isBusy() || isClosing());
    boolean isLast = isClosing() && unanswered() == 0;
    context.write(
        message, isLast ? promise.unvoid().addListener(ChannelFutureListener.CLOSE) : promise);
  }
}
