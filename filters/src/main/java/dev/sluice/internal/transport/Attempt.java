package dev.sluice.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.internal.http.RequestBody;
import dev.sluice.internal.http.Result;
import dev.sluice.internal.transport.UpstreamException.Stage;
import dev.sluice.internal.transport.UpstreamRequest.Kind;
import dev.sluice.internal.transport.UpstreamRequest.Timeouts;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufHolder;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpVersion;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.netty.Connection;
import reactor.netty.NettyOutbound;
import reactor.netty.http.client.HttpClientRequest;
import reactor.netty.http.client.HttpClientResponse;
import reactor.util.context.Context;

/**
 * One request on one connection, from taking the connection to the end of the response.
 *
 * <p>Everything happens on the connection's event loop, a cancel too. So a connection is closed
 * only while it is still this request's, and never after it has gone back to the pool.
 */
final class Attempt implements Http1Connection.Listener, StreamedBody.Source {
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
  private final Context context;
  private final @Nullable AttemptLog log;
  private final SilenceTimer timer;
  private final ClearableSender sender = new ClearableSender(this::send);

  private State state = State.CONNECTING;
  private ResponseTap tap = ResponseTap.NONE;
  private @Nullable Bulkhead bulkhead;
  private @Nullable Disposable subscription;
  private @Nullable Connection connection;
  private @Nullable BodySender bodySender;
  private @Nullable StreamedBody streamedBody;
  private @Nullable Throwable failure;
  private @Nullable ResponseBody delivered;
  private boolean mayBeStale;
  private boolean endsWithClose;
  private boolean reading = true;
  private boolean hasTrailers;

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
    this.context = Context.of(sink.contextView());
    this.log = AttemptLog.in(context);
    this.timer = new SilenceTimer(loop, this::onSilence);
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
    subscription =
        origin
            .client(loop, pool, request)
            .headers(headers -> headers.add(request.headers()))
            .request(request.method())
            .uri(request.target())
            .send(sender)
            .responseConnection(this::receive)
            .subscribe(null, this::onError, null, context);
  }

  private Publisher<Void> send(HttpClientRequest outgoing, NettyOutbound outbound) {
    Channel connected = ((Connection) outgoing).channel();
    boolean isRedirect = state == State.AWAITING_HEAD; // which a customizer may have switched on
    if (!connected.isActive() || (isRedirect && !(request.body() instanceof RequestBody.Whole))) {
      abort(
          origin.failure(new ClosedChannelException(), isRedirect ? Stage.OTHER : Stage.NOT_SENT));
    } else if (!isRedirect && !trySend()) {
      abort(new CancellationException("The request was given up before it was sent"));
    }
    if (state == State.ENDED) {
      return sender.apply(outgoing, outbound); // which has been cleared
    }
    state = State.AWAITING_HEAD;
    connection = (Connection) outgoing;
    mayBeStale = origin.prepare(connected, pool, outgoing.method(), this) && !isRedirect;
    origin.removeMadeUpHeaders(request, outgoing.requestHeaders());
    timer.start(
        request.kind() == Kind.GRPC ? timeouts().streamMicros() : timeouts().responseMicros());
    bodySender = new BodySender(connected, timer::noteActivity, this::abort);
    return bodySender.send(request.body(), outgoing.requestHeaders(), outbound);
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

  private Mono<Void> receive(HttpClientResponse head, Connection receiving) {
    if (state != State.AWAITING_HEAD) {
      return Mono.empty();
    }
    HttpHeaders headers = head.responseHeaders();
    String coding = headers.get(HttpHeaderNames.TRANSFER_ENCODING);
    int status = head.status().code();
    if (status < 200 || status > 999 || (coding != null && !coding.equalsIgnoreCase("chunked"))) {
      onError(new DecoderException("Status " + status + " with transfer coding " + coding));
      return Mono.empty();
    }
    state = State.RECEIVING_BODY;
    boolean isStream = Result.isStream(headers.get(HttpHeaderNames.CONTENT_TYPE));
    timer.start(isStream ? timeouts().streamMicros() : timeouts().responseMicros());
    String length = headers.get(HttpHeaderNames.CONTENT_LENGTH);
    tap.onHead(status, headers);
    boolean keepsLength = length != null && headers.contains(HttpHeaderNames.CONTENT_LENGTH);
    StreamedBody body =
        new StreamedBody(loop, this, keepsLength ? Long.parseLong(length) : -1, isStream);
    streamedBody = body;
    endsWithClose = length == null && coding == null && status != 204 && channel().parent() == null;
    if (length == null || !head.version().equals(HttpVersion.HTTP_1_1)) {
      head.trailerHeaders().subscribe(trailers -> hasTrailers = !trailers.isEmpty());
    }
    // With unbounded demand Reactor Netty queues nothing; setReading stops the socket instead.
    receiving
        .inbound()
        .receiveObject()
        .subscribe(content -> onContent(body, content), this::onError, this::onComplete);
    // Most bodies are in the bytes that are being decoded now, and can then go out with the head.
    loop.execute(() -> deliver(head, body));
    return Mono.empty();
  }

  private void onContent(StreamedBody body, Object content) {
    ByteBuf bytes = ((ByteBufHolder) content).content();
    if (state == State.RECEIVING_BODY && bytes.isReadable()) {
      timer.noteActivity();
      body.add(tap.onChunk(ByteBufUtil.getBytes(bytes)));
    }
  }

  private void deliver(HttpClientResponse head, StreamedBody body) {
    if (failure != null) {
      sink.error(failure);
      return;
    }
    boolean isWhole = state == State.ENDED && !hasTrailers;
    deliver(
        new UpstreamResponse(
            origin.endpoint(),
            head.status(),
            head.responseHeaders(),
            isWhole ? new ResponseBody.Whole(body.toBody(), () -> {}) : body,
            head));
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
    boolean awaitsUpload = request.kind() != Kind.GRPC && requireNonNull(bodySender).awaitsClient();
    if (awaitsUpload || !reading) {
      timer.start(timer.timeoutMicros());
    } else {
      abort(UpstreamException.silent(timer.timeoutMicros()));
    }
  }

  /** Reactor Netty returns the connection to the pool after this. */
  private void onComplete() {
    if (state != State.RECEIVING_BODY) {
      return;
    }
    BodySender.State upload = requireNonNull(bodySender).state();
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

  private void onError(Throwable cause) {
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
    if (connection != null) {
      Channels.close(connection.channel());
    }
    if (streamedBody == null) {
      sink.error(cause);
    } else {
      streamedBody.end(cause);
    }
  }

  private void end() {
    state = State.ENDED;
    sender.clear();
    timer.cancel();
    if (subscription != null && streamedBody == null) {
      subscription.dispose();
    }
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
    return requireNonNull(connection).channel();
  }

  private Timeouts timeouts() {
    return request.timeouts();
  }
}
