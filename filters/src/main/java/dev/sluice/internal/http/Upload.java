package dev.sluice.internal.http;

import dev.sluice.core.internal.config.Time;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpStatus;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * Copies one request body to the heap until it ends or its budget does. In the second case the rest
 * is left unread, for whoever subscribes to the {@link RequestBody.Streamed}.
 *
 * <p>Uploads are ranked by a clock that only their bytes advance, and that never runs ahead:
 *
 * <pre>progress = min(now, progress + bytes / (64 KB/s))</pre>
 *
 * So neither an early burst nor a trickle keeps a stalled upload from being the slowest.
 */
final class Upload extends BaseSubscriber<DataBuffer> {
  private static final long REFERENCE_BYTES_PER_SECOND = 64 * 1024;

  private static final Problem EVICTED =
      Problem.of(
          HttpStatus.REQUEST_TIMEOUT,
          "The gateway is short of memory for bodies, and this upload was the slowest. Send it"
              + " again.");

  private final BodyMemory memory;
  private final BodyBudget budget;
  private final DataBufferFactory buffers;
  private final Time time;
  private final List<byte[]> chunks = new ArrayList<>(2);
  private final AtomicBoolean released = new AtomicBoolean();

  @SuppressWarnings("NullAway.Init") // Set before the first signal.
  private MonoSink<RequestBody> result;

  private BodyBudget.Verdict verdict = BodyBudget.Verdict.FITS;
  private Sinks.@Nullable Many<DataBuffer> rest;
  private volatile boolean restIsRead;
  private volatile long progressMicros;

  Upload(BodyMemory memory, long maxBytes, DataBufferFactory buffers, Time time) {
    this.memory = memory;
    this.budget = new BodyBudget(memory, maxBytes);
    this.buffers = buffers;
    this.time = time;
    this.progressMicros = time.micros();
  }

  /** May be subscribed to once. {@link #close} must be called too, on any thread. */
  Mono<RequestBody> read(Flux<DataBuffer> body) {
    return Mono.create(
        sink -> {
          result = sink;
          memory.started(this);
          if (released.get()) { // A cancel can close it before this runs.
            memory.ended(this);
          }
          // Reactor would log a broken connection's error if it came after the cancel.
          body.onErrorComplete(failure -> isDisposed()).subscribe(this);
        });
  }

  BodyBudget budget() {
    return budget;
  }

  /** Why the body was not read whole. */
  BodyBudget.Verdict verdict() {
    return verdict;
  }

  long progressMicros() {
    return progressMicros;
  }

  @Override
  public Context currentContext() {
    return Context.of(result.contextView());
  }

  @Override
  protected void hookOnSubscribe(Subscription subscription) {
    request(1);
  }

  @Override
  protected void hookOnNext(DataBuffer buffer) {
    if (rest != null) {
      if (rest.tryEmitNext(buffer).isFailure()) {
        DataBufferUtils.release(buffer);
      }
      return;
    }
    byte[] chunk = new byte[buffer.readableByteCount()];
    DataBufferUtils.release(buffer.read(chunk));
    chunks.add(chunk);
    long earnedMicros = chunk.length * Time.SECOND / REFERENCE_BYTES_PER_SECOND;
    progressMicros = Math.min(time.micros(), progressMicros + earnedMicros);
    verdict = budget.add(chunk.length);
    if (verdict == BodyBudget.Verdict.FITS) {
      request(1);
    } else if (memory.ended(this)) {
      result.success(new RequestBody.Streamed(stream()));
    }
  }

  private Flux<DataBuffer> stream() {
    rest = Sinks.many().unicast().onBackpressureBuffer(); // It holds no more than was requested.
    return Flux.concat(
            Flux.fromIterable(chunks).map(buffers::wrap), rest.asFlux().doOnRequest(this::request))
        .doOnSubscribe(subscription -> restIsRead = true)
        .doOnCancel(this::cancel)
        .doOnDiscard(DataBuffer.class, DataBufferUtils::release);
  }

  @Override
  protected void hookOnComplete() {
    if (rest != null) {
      rest.tryEmitComplete();
    } else if (memory.ended(this)) {
      result.success(new RequestBody.Whole(new Body(chunks)));
    }
  }

  @Override
  protected void hookOnError(Throwable failure) {
    if (rest != null) {
      rest.tryEmitError(failure);
    } else if (memory.ended(this)) {
      result.error(failure);
    }
  }

  /** Frees the memory at once, and answers on another thread: the caller is another request. */
  void evict() {
    release();
    time.after(0, () -> result.error(new RefusalException(EVICTED)));
  }

  /** A stream that has found its subscriber goes on: a response may begin before it ends. */
  void close() {
    release();
    memory.ended(this);
    if (!restIsRead) {
      cancel();
    }
  }

  private void release() {
    if (released.compareAndSet(false, true)) {
      budget.release();
    }
  }
}
