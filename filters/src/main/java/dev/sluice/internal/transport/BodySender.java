package dev.sluice.internal.transport;

import dev.sluice.internal.channel.Channels;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.RequestBody;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http2.Http2StreamChannel;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.NettyOutbound;

/** Sends one request's body, at the upstream's pace. It belongs on the connection's event loop. */
final class BodySender {
  enum State {
    /** More of the body is to come from the client. */
    READING,
    /** The rest waits only for the upstream to take it. */
    WRITING,
    SENT,
    /** The upstream has stopped reading. It may have answered all the same. */
    FAILED
  }

  private final Channel channel;
  private final Runnable onProgress;
  private final Consumer<Throwable> onClientFailure;
  private State state = State.SENT;

  BodySender(Channel channel, Runnable onProgress, Consumer<Throwable> onClientFailure) {
    this.channel = channel;
    this.onProgress = onProgress;
    this.onClientFailure = onClientFailure;
  }

  State state() {
    return state;
  }

  /** Whether it is the client, and not the upstream, who holds the body up. */
  boolean awaitsClient() {
    return state == State.READING && channel.isWritable();
  }

  /** The result never fails: Reactor Netty would then end the response as if it were whole. */
  Publisher<Void> send(RequestBody body, HttpHeaders headers, NettyOutbound outbound) {
    if (body instanceof RequestBody.Whole whole && whole.body().isSmall()) {
      byte[] bytes = whole.body().bytes();
      if (bytes.length == 0) {
        return outbound;
      }
      state = State.WRITING;
      return watch(outbound.send(Mono.just(Unpooled.wrappedBuffer(bytes))));
    }
    state = State.READING;
    // After a failed write, a response that came early, such as a 413, can still be read.
    channel.config().setAutoClose(channel instanceof Http2StreamChannel);
    Flux<ByteBuf> chunks =
        Channels.pacedBy(channel, framed(body, headers))
            .doOnError(failure -> onLoop(() -> onClientFailure.accept(failure)))
            .doOnComplete(() -> onLoop(() -> advance(State.READING, State.WRITING)))
            .doOnNext(chunk -> onProgress.run())
            .map(Unpooled::wrappedBuffer);
    // Unlike send, sendObject does not gather the whole body of a GET or DELETE in memory.
    return watch(outbound.sendObject(chunks));
  }

  private Mono<Void> watch(NettyOutbound sending) {
    return sending
        .then()
        .doOnSuccess(sent -> advance(State.WRITING, State.SENT))
        .onErrorResume(
            failure -> {
              state = State.FAILED;
              return Mono.never();
            });
  }

  private void advance(State from, State to) {
    if (state == from) {
      state = to;
      onProgress.run();
    }
  }

  private void onLoop(Runnable task) {
    Channels.runOn(channel.eventLoop(), task);
  }

  /** Copies the chunks to the heap as they come, and sets the headers that frame them. */
  private static Flux<byte[]> framed(RequestBody body, HttpHeaders headers) {
    if (body instanceof RequestBody.Whole whole) {
      headers.remove(HttpHeaderNames.TRANSFER_ENCODING);
      headers.setInt(HttpHeaderNames.CONTENT_LENGTH, whole.body().size());
      // A copy, since the request may forget its body if the response begins early.
      return Flux.fromIterable(List.copyOf(whole.body().chunks()));
    }
    Flux<byte[]> chunks = ((RequestBody.Streamed) body).chunks().map(BodySender::copyAndRelease);
    String length = headers.get(HttpHeaderNames.CONTENT_LENGTH);
    if (length == null) {
      headers.set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
      return chunks;
    }
    return exactly(Long.parseLong(length), chunks);
  }

  private static byte[] copyAndRelease(DataBuffer buffer) {
    byte[] chunk = new byte[buffer.readableByteCount()];
    DataBufferUtils.release(buffer.read(chunk));
    return chunk;
  }

  /** With any other length, the upstream would take part of one request for part of the next. */
  private static Flux<byte[]> exactly(long declaredBytes, Flux<byte[]> chunks) {
    AtomicLong leftBytes = new AtomicLong(declaredBytes);
    return chunks
        .doOnNext(chunk -> require(leftBytes.addAndGet(-chunk.length) >= 0))
        .concatWith(Mono.fromRunnable(() -> require(leftBytes.get() == 0)));
  }

  private static void require(boolean lengthIsRight) {
    if (!lengthIsRight) {
      throw RefusalException.badRequest("The body's length is not its Content-Length.");
    }
  }
}
