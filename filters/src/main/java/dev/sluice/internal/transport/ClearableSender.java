package dev.sluice.internal.transport;

import dev.sluice.internal.channel.Channels;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.NettyOutbound;
import reactor.netty.http.client.HttpClientRequest;

/**
 * What Reactor Netty calls when it has a connection for a request. A pool keeps the callback of its
 * first request for ever, so this one can let go of the request.
 */
final class ClearableSender
    implements BiFunction<HttpClientRequest, NettyOutbound, Publisher<Void>> {
  private @Nullable BiFunction<HttpClientRequest, NettyOutbound, Publisher<Void>> send;

  ClearableSender(BiFunction<HttpClientRequest, NettyOutbound, Publisher<Void>> send) {
    this.send = send;
  }

  /** From now on, a connection that is offered is closed unused. */
  void clear() {
    send = null;
  }

  @Override
  public Publisher<Void> apply(HttpClientRequest outgoing, NettyOutbound outbound) {
    if (send != null) {
      return send.apply(outgoing, outbound);
    }
    Channels.close(((Connection) outgoing).channel());
    return Mono.never();
  }
}
