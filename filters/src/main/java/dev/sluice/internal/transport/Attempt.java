package dev.sluice.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.internal.channel.Channels;
import dev.sluice.internal.channel.SilenceTimer;
import dev.sluice.internal.http.RequestBody;
import dev.sluice.internal.http.Result;
import dev.sluice.internal.transport.UpstreamException.Stage;
import dev.sluice.internal.transport.UpstreamRequest.Kind;
import dev.sluice.internal.transport.UpstreamRequest.Timeouts;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.netty.Connection;
import reactor.netty.http.client.HttpClientResponse;
import reactor.util.context.Context;

/**
 * One request on one connection, from taking the connection to the end of the response.
 *
 * <p>Everything happens on the connection's event loop, a cancel too. So a connection is closed
 * only while it is still this request's, and never after it has gone back to the pool.
 */
final class Attempt implements Transfer.Listener, Http1Connection.Listener, StreamedBody.Source {
  private enum State {
    CONNECTING,
    AWAITING_HEAD,
    RECEIVING_BODY,
    /** The connection is a {@link Tunnel}'s now. */
    UPGRADED,
    ENDED
  }

  private final UpstreamRequest request;
  private final Origin origin;
  private final EventLoop loop;
  private final Origin.Pool pool;
  private final MonoSink<UpstreamResponse> sink;

  private final @Nullable AttemptLog log;
  private final SilenceTimer timer;
  private final Transfer transfer;

  private State state = State.CONNECTING;
  private ResponseTap tap = ResponseTap.NONE;
  private @Nullable Bulkhead bulkhead;
  private @Nullable StreamedBody streamedBody;
  private @Nullable Throwable failure;
  private @Nullable ResponseBody delivered;
  private boolean mayBeStale;
  private boolean endsWithClose;
  private boolean reading = true;

  private Attempt(
      UpstreamRequest request,
      Origin origin,
      Origin.Pool pool,
      EventLoop loop,
      MonoSink<UpstreamResponse> sink) {
    this.request = request;
    this.origin = origin;
    this.pool = pool;
    this.loop = loop;
    this.sink = sink;
    Context context = Context.of(sink.contextView());
    this.log = AttemptLog.in(context);
    this.timer = new SilenceTimer(loop, this::onSilence);
    this.transfer = origin.newTransfer(loop, pool, this, context);
  }

  /** Gives the response, on the loop, when its head has arrived. */
  static Mono<UpstreamResponse> run(
      UpstreamRequest request, Origin origin, Origin.Pool pool, EventLoop loop) {
    return Mono.create(
        sink -> {
          Attempt attempt = new Attempt(request, origin, pool, loop, sink);
          sink.onCancel(() -> Channels.runOn(loop, attempt::cancel));
          Channels.runOn(loop, attempt::start);
        });
  }

  private void start() {
    Bulkhead limit = origin.bulkheadFor(request);
    if (limit.tryEnter()) {
      connect(limit);
    } else {
      limit
          .enter()
          .subscribe(
              entered ->
                  loop.execute(
                      () -> {
                        if (entered) {
                          connect(limit);
                        } else {
                          abort(UpstreamException.busy());
                        }
                      }));
    }
  }

  private void connect(Bulkhead entered) {
    if (state == State.ENDED) {
      entered.leave();
      return;
    }
    bulkhead = entered;
    transfer.start();
  }

  @Override
  public UpstreamRequest request() {
    return request;
  }

  @Override
  public boolean onConnected(Channel connected, HttpMethod method) {
    boolean isRedirect = state == State.AWAITING_HEAD; // which a customizer may have switched on
    if (!connected.isActive() || (isRedirect && !(request.body() instanceof RequestBody.Whole))) {
      abort(
          origin.failure(new ClosedChannelException(), isRedirect ? Stage.OTHER : Stage.NOT_SENT));
    } else if (!isRedirect && !trySend()) {
      abort(new CancellationException("The request was given up before it was sent"));
    }
    if (state == State.ENDED) {
      return false;
    }
    state = State.AWAITING_HEAD;
    mayBeStale = origin.prepare(connected, pool, method, this) && !isRedirect;
    timer.start(
        request.kind() == Kind.GRPC ? timeouts().streamMicros() : timeouts().responseMicros());
    return true;
  }

  @Override
  public void onUploadProgress() {
    timer.noteActivity();
  }

  private boolean trySend() {
    ResponseTap opened = request.taps().open(() -> log == null || log.trySend());
    tap = requireNonNullElse(opened, ResponseTap.NONE);
    return opened != null;
  }

  @Override
  public void onBytesReceived() {
    mayBeStale = false;
    timer.noteActivity();
  }

  @Override
  public void onHead(
      HttpResponseStatus status, HttpHeaders headers, @Nullable HttpClientResponse original) {
    if (state != State.AWAITING_HEAD) {
      return;
    }
    String coding = headers.get(HttpHeaderNames.TRANSFER_ENCODING);
    int code = status.code();
    if (code < 200 || code > 999 || (coding != null && !coding.equalsIgnoreCase("chunked"))) {
      onError(new DecoderException("Status " + code + " with transfer coding " + coding));
      return;
    }
    state = State.RECEIVING_BODY;
    boolean isStream = Result.isStream(headers.get(HttpHeaderNames.CONTENT_TYPE));
    timer.start(isStream ? timeouts().streamMicros() : timeouts().responseMicros());
    String length = headers.get(HttpHeaderNames.CONTENT_LENGTH);
    tap.onHead(code, headers);
    boolean keepsLength = length != null && headers.contains(HttpHeaderNames.CONTENT_LENGTH);
    StreamedBody body =
        new StreamedBody(loop, this, keepsLength ? Long.parseLong(length) : -1, isStream);
    streamedBody = body;
    endsWithClose = length == null && coding == null && code != 204 && channel().parent() == null;
    // Most bodies are in the bytes that are being decoded now, and can then go out with the head.
    loop.execute(
        () -> {
          if (failure != null) {
            sink.error(failure);
          } else {
            deliver(
                new UpstreamResponse(
                    origin.endpoint(), status, headers, body.wholeIfEnded(), original));
          }
        });
  }

  @Override
  public void onContent(ByteBuf bytes) {
    if (state == State.RECEIVING_BODY && bytes.isReadable()) {
      timer.noteActivity();
      requireNonNull(streamedBody).add(tap.onChunk(ByteBufUtil.getBytes(bytes)));
    }
  }

  @Override
  public void onTrailers(HttpHeaders trailers) {
    if (state == State.RECEIVING_BODY) {
      requireNonNull(streamedBody).setTrailers(trailers);
    }
  }

  private void deliver(UpstreamResponse response) {
    if (log != null) {
      log.answered();
    }
    delivered = response.body();
    sink.success(response);
  }

  @Override
  public void onSwitchingProtocols(HttpResponse head, byte[] rest) {
    if (request.kind() != Kind.WEBSOCKET
        || !head.headers()
            .containsValue(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET, true)) {
      onError(new DecoderException("101 for a protocol that was not asked for"));
      return;
    }
    state = State.UPGRADED;
    timer.cancel();
    tap.onHead(head.status().code(), head.headers());
    Channel upgraded = channel();
    Tunnel tunnel = new Tunnel(upgraded, rest, timeouts().streamMicros());
    upgraded.closeFuture().addListener(closed -> end());
    deliver(new UpstreamResponse(origin.endpoint(), head.status(), head.headers(), tunnel, null));
  }

  @Override
  public void setReading(boolean wanted) {
    if (wanted != reading && state == State.RECEIVING_BODY) {
      reading = wanted;
      timer.noteActivity();
      channel().config().setAutoRead(wanted);
    }
  }

  /** Time in which the client is the one who does not read or send is not the upstream's. */
  private void onSilence() {
    boolean awaitsUpload = request.kind() != Kind.GRPC && transfer.awaitsClient();
    if (awaitsUpload || !reading) {
      timer.start(timer.timeoutMicros());
    } else {
      abort(UpstreamException.silent(timer.timeoutMicros()));
    }
  }

  @Override
  public void onComplete() {
    if (state != State.RECEIVING_BODY) {
      return;
    }
    BodySender.State upload = transfer.uploadState();
    if (upload == BodySender.State.FAILED && endsWithClose) {
      // The failed write has used up the reset, which the read then saw as an orderly close.
      onError(new ClosedChannelException());
      return;
    }
    if (upload != BodySender.State.SENT) {
      Connection.from(channel()).markPersistent(false);
    }
    end();
    requireNonNull(streamedBody).end(null);
  }

  @Override
  public void onError(Throwable cause) {
    Channels.runOn(
        loop,
        () -> {
          if (state == State.CONNECTING) {
            abort(UpstreamException.notConnected(cause));
          } else if (state != State.UPGRADED && state != State.ENDED) {
            if (mayBeStale && log != null && request.maySendTwice()) {
              log.answered(); // The attempt that follows takes this one's place.
            }
            abort(origin.failure(cause, mayBeStale ? Stage.SENT_ON_STALE_CONNECTION : Stage.OTHER));
          }
        });
  }

  private void cancel() {
    if (delivered != null) {
      delivered.discard(); // The cancel came from another thread, and overtook the response.
    } else {
      abort(new CancellationException("The request was cancelled"));
    }
  }

  @Override
  public void abort(Throwable cause) {
    if (state == State.ENDED) {
      return;
    }
    failure = cause;
    end();
    Channel used = transfer.channel();
    if (used != null) {
      Channels.close(used);
    }
    if (streamedBody == null) {
      sink.error(cause);
    } else {
      streamedBody.end(cause);
    }
  }

  private void end() {
    state = State.ENDED;
    timer.cancel();
    transfer.end();
    if (bulkhead != null) {
      bulkhead.leave();
      bulkhead = null;
    }
    ResponseTap ended = tap;
    tap = ResponseTap.NONE;
    byte[] heldBack = ended.onEnd();
    if (streamedBody != null) {
      streamedBody.add(heldBack);
    }
  }

  private Channel channel() {
    return requireNonNull(transfer.channel());
  }

  private Timeouts timeouts() {
    return request.timeouts();
  }
}
