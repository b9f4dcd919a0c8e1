package dev.sluice.internal.transport;

import dev.sluice.internal.channel.Channels;
import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.BodyBudget;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;

/**
 * A body that is still arriving. It is read from the upstream at the pace of its one subscriber,
 * unless {@link #buffer} lets it read ahead. {@link Observer}s learn how it ends before the
 * subscriber does, and can have it read to the end without one.
 *
 * <p>Apart from {@link #chunks} and {@link #discard}, its methods belong on its {@link #loop}.
 */
public final class StreamedBody implements ResponseBody {
  private static final int MAX_QUEUED_BYTES = 64 * 1024;

  /** The upstream's side. */
  interface Source {
    void setReading(boolean reading);

    void abort(Throwable cause);
  }

  /** Follows the body to its end. */
  public interface Observer {
    /** Whether the rest must be read even if the subscriber has gone. */
    boolean needsRest();

    /** The body does not fit its buffer. There is no copy, and no more reading ahead. */
    void onOverflow();

    /** The subscriber does not get the end of the body until the result has completed. */
    Mono<Void> onEnd(@Nullable Throwable failure);
  }

  private final EventLoop loop;
  private final Source source;
  private final long declaredBytes;
  private final boolean stream;
  private final Deque<byte[]> queue = new ArrayDeque<>(4);
  private final List<Observer> observers = new ArrayList<>(0);
  private long receivedBytes;
  private long queuedBytes;
  private boolean ended;
  private HttpHeaders trailers = EmptyHttpHeaders.INSTANCE;
  private @Nullable Throwable failure;

  private @Nullable BodyBudget budget;
  private @Nullable List<byte[]> copy;
  private boolean overflowed;

  private @Nullable FluxSink<byte[]> subscriber;
  private boolean discarded;
  private boolean draining;

  /** {@code declaredBytes} is -1 for a body without a {@code Content-Length}. */
  StreamedBody(EventLoop loop, Source source, long declaredBytes, boolean stream) {
    this.stream = stream;
    this.loop = loop;
    this.source = source;
    this.declaredBytes = declaredBytes;
  }

  public EventLoop loop() {
    return loop;
  }

  /** Whether it is an event stream or the like, whose every chunk is wanted at once. */
  public boolean isStream() {
    return stream;
  }

  void add(byte[] chunk) {
    if (chunk.length == 0) {
      return;
    }
    receivedBytes += chunk.length;
    if (!discarded) {
      queue.add(chunk);
      queuedBytes += chunk.length;
    }
    addToCopy(chunk);
    drain();
  }

  void end(@Nullable Throwable cause) {
    ended = true;
    failure = cause;
    List.copyOf(observers).forEach(this::notifyEnd);
    drain();
  }

  void setTrailers(HttpHeaders received) {
    trailers = received;
  }

  /** Empty until the body has ended. */
  public HttpHeaders trailers() {
    return trailers;
  }

  /** Before anybody subscribes: the chunks that have come if that is all, and otherwise itself. */
  ResponseBody wholeIfEnded() {
    return ended && trailers.isEmpty()
        ? new ResponseBody.Whole(new Body(List.copyOf(queue)), () -> {})
        : this;
  }

  public void observe(Observer observer) {
    observers.add(observer);
    if (ended) {
      notifyEnd(observer);
    }
  }

  private void notifyEnd(Observer observer) {
    Runnable done =
        () -> {
          observers.remove(observer);
          drain();
        };
    observer.onEnd(failure).doFinally(signal -> Channels.runOn(loop, done)).subscribe();
  }

  /**
   * Reads ahead and keeps a copy for as long as the body fits the budget. Returns false if it is
   * known not to. It must be called before anybody subscribes.
   */
  public boolean buffer(Supplier<BodyBudget> budgets) {
    if (copy == null && !overflowed) {
      budget = budgets.get();
      copy = new ArrayList<>();
      if (discarded || declaredBytes > budget.most()) {
        overflow();
      }
      List.copyOf(queue).forEach(this::addToCopy);
      drain();
    }
    return !overflowed;
  }

  /** What has come so far, if it is being buffered. */
  public @Nullable Body copy() {
    return copy == null ? null : new Body(copy);
  }

  private void addToCopy(byte[] chunk) {
    if (copy == null || budget == null) {
      return;
    }
    if (budget.add(chunk.length) == BodyBudget.Verdict.FITS) {
      copy.add(chunk);
    } else {
      overflow();
    }
  }

  private void overflow() {
    overflowed = true;
    copy = null;
    List.copyOf(observers).forEach(Observer::onOverflow);
  }

  /** Closes the upstream's connection, unless the body has ended. */
  public void abort(Throwable cause) {
    source.abort(cause);
  }

  /** Aborts the body if it is discarded and no observer needs the rest any more. */
  public void abortIfUnneeded() {
    if (discarded && !ended && observers.stream().noneMatch(Observer::needsRest)) {
      abort(new CancellationException("Nobody reads the response"));
    }
  }

  /** For one subscriber. A failure comes after the chunks that preceded it. */
  public Flux<byte[]> chunks() {
    return Flux.create(sink -> Channels.runOn(loop, () -> subscribe(sink)));
  }

  private void subscribe(FluxSink<byte[]> sink) {
    if (subscriber != null || discarded) {
      sink.error(new IllegalStateException("The response's body is gone"));
      return;
    }
    subscriber = sink;
    if (failure != null) {
      clearQueue(); // Nothing has been sent, so the client can still get a proper error.
    }
    sink.onDispose(this::discard);
    sink.onRequest(demand -> Channels.runOn(loop, this::drain));
    drain();
  }

  @Override
  public void discard() {
    Channels.runOn(
        loop,
        () -> {
          discarded = true;
          clearQueue();
          drain();
        });
  }

  private void clearQueue() {
    queue.clear();
    queuedBytes = 0;
  }

  /** Does whatever the present state allows. Every change of state ends here. */
  private void drain() {
    if (draining) {
      return;
    }
    FluxSink<byte[]> sink = subscriber;
    if (sink != null) {
      draining = true;
      while (!queue.isEmpty() && sink.requestedFromDownstream() > 0 && !holdsBackLastChunk()) {
        byte[] chunk = queue.remove();
        queuedBytes -= chunk.length;
        sink.next(chunk);
      }
      draining = false;
      if (isSettled() && queue.isEmpty() && !discarded) {
        terminate(sink);
      }
    }
    releaseUnusedBudget();
    abortIfUnneeded();
    source.setReading(copy != null || queuedBytes < MAX_QUEUED_BYTES || holdsBackLastChunk());
  }

  private boolean isSettled() {
    return ended && observers.isEmpty();
  }

  /** With its last declared byte, the client would have the whole response. */
  private boolean holdsBackLastChunk() {
    return queue.size() == 1 && receivedBytes == declaredBytes && !isSettled();
  }

  private void terminate(FluxSink<byte[]> sink) {
    discarded = true;
    if (failure == null) {
      sink.complete();
    } else {
      sink.error(failure);
    }
  }

  private void releaseUnusedBudget() {
    boolean unused = overflowed ? queuedBytes < MAX_QUEUED_BYTES : discarded && isSettled();
    if (budget != null && unused) {
      budget.release();
      budget = null;
    }
  }
}
