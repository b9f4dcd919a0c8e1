package dev.sluice.internal.transport;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import org.jspecify.annotations.Nullable;
import reactor.netty.http.client.HttpClientResponse;

/**
 * Gets a connection for an {@link Attempt}, writes its request and reports the response. It has no
 * policy of its own, and belongs on the attempt's event loop.
 */
sealed interface Transfer permits ReactorTransfer, DirectTransfer {

  /** Only {@link #onError} may be called from another thread. */
  interface Listener {
    UpstreamRequest request();

    /** Returns whether the request is to be written. A redirect connects again. */
    boolean onConnected(Channel channel, HttpMethod method);

    void onUploadProgress();

    void onHead(
        HttpResponseStatus status, HttpHeaders headers, @Nullable HttpClientResponse original);

    /** The bytes are valid only during the call. */
    void onContent(ByteBuf bytes);

    void onTrailers(HttpHeaders trailers);

    /** After this, the connection goes back to its pool unless it is marked as not persistent. */
    void onComplete();

    /** The connection failed, or could not be made. */
    void onError(Throwable cause);

    void abort(Throwable cause);
  }

  void start();

  /** Null while there is no connection. */
  @Nullable Channel channel();

  BodySender.State uploadState();

  /** Whether it is the client, and not the upstream, who holds the request's body up. */
  boolean awaitsClient();

  /** The attempt is over: no connection is wanted any more. */
  void end();
}
