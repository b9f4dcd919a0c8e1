package dev.sluice.internal.transport;

import io.netty.buffer.ByteBufHolder;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpVersion;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.NettyOutbound;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientRequest;
import reactor.netty.http.client.HttpClientResponse;
import reactor.util.context.Context;

/** A transfer through Reactor Netty's client, for any protocol, body and customizer. */
final class ReactorTransfer implements Transfer {

  private final HttpClient client;
  private final Listener listener;
  private final Context context;
  private final ClearableSender sender = new ClearableSender(this::send);

  private @Nullable Disposable awaitingHead;
  private @Nullable Connection connection;
  private @Nullable BodySender bodySender;

  ReactorTransfer(HttpClient client, Listener listener, Context context) {
    this.client = client;
    this.listener = listener;
    this.context = context;
  }

  @Override
  public void start() {
    UpstreamRequest request = listener.request();
    awaitingHead =
        client
            .headers(headers -> headers.add(request.headers()))
            .request(request.method())
            .uri(request.target())
            .send(sender)
            .responseConnection(this::receive)
            .subscribe(null, listener::onError, null, context);
  }

  private Publisher<Void> send(HttpClientRequest outgoing, NettyOutbound outbound) {
    Channel channel = ((Connection) outgoing).channel();
    if (!listener.onConnected(channel, outgoing.method())) {
      return sender.apply(outgoing, outbound); // which has been cleared
    }
    connection = (Connection) outgoing;
    removeMadeUpHeaders(outgoing.requestHeaders());
    bodySender = new BodySender(channel, listener::onUploadProgress, listener::abort);
    return bodySender.send(listener.request().body(), outgoing.requestHeaders(), outbound);
  }

  /** Reactor Netty adds these two where a request has none. */
  private void removeMadeUpHeaders(HttpHeaders outgoing) {
    HttpHeaders wanted = listener.request().headers();
    if (HttpClient.USER_AGENT.equals(outgoing.get(HttpHeaderNames.USER_AGENT))
        && !wanted.contains(HttpHeaderNames.USER_AGENT)) {
      outgoing.remove(HttpHeaderNames.USER_AGENT);
    }
    if (!wanted.contains(HttpHeaderNames.ACCEPT)
        && outgoing.contains(HttpHeaderNames.ACCEPT, "*/*", false)) {
      outgoing.remove(HttpHeaderNames.ACCEPT);
    }
  }

  private Mono<Void> receive(HttpClientResponse head, Connection receiving) {
    boolean mayHaveTrailers =
        !head.responseHeaders().contains(HttpHeaderNames.CONTENT_LENGTH)
            || !head.version().equals(HttpVersion.HTTP_1_1);
    awaitingHead = null;
    listener.onHead(head.status(), head.responseHeaders(), head);
    if (mayHaveTrailers) {
      head.trailerHeaders().subscribe(listener::onTrailers);
    }
    // With unbounded demand Reactor Netty queues nothing; the attempt stops the socket instead.
    // The body of a refused head is subscribed to as well, or what has come of it would leak.
    receiving
        .inbound()
        .receiveObject()
        .subscribe(
            content -> listener.onContent(((ByteBufHolder) content).content()),
            listener::onError,
            listener::onComplete);
    return Mono.empty();
  }

  @Override
  public @Nullable Channel channel() {
    return connection == null ? null : connection.channel();
  }

  @Override
  public BodySender.State uploadState() {
    return bodySender == null ? BodySender.State.READING : bodySender.state();
  }

  @Override
  public boolean awaitsClient() {
    return bodySender != null && bodySender.awaitsClient();
  }

  @Override
  public void end() {
    sender.clear();
    if (awaitingHead != null) {
      awaitingHead.dispose();
    }
  }
}
