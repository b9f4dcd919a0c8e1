package dev.sluice.internal.upstream;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.channel.Channels;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Result;
import dev.sluice.internal.transport.StreamedBody;
import dev.sluice.internal.upstream.UpstreamCall.Mode;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Follows a body that is still arriving to its end, for a {@link TrackedCall}.
 *
 * <p>The response is held until its body has ended, so that a broken one can still become a clean
 * error. A body that is large, slow or a stream is let go earlier, and only its end waits for the
 * filter. After {@link #start}, everything happens on the body's event loop.
 */
final class BodyFollower implements StreamedBody.Observer {
  private static final long MAX_HOLD_MICROS = Time.SECOND;

  private final StreamedBody body;
  private final Mode mode;
  private final Function<CallOutcome, Mono<Void>> report;
  private final Runnable whenOver;
  private final Sinks.Empty<Void> sendable = Sinks.empty();
  private final Disposable.Composite watches = Disposables.composite();

  /** The response's head, for as long as the response may yet be captured. */
  private @Nullable Result head;

  private @Nullable Mono<Void> reported;
  private boolean letGo;

  BodyFollower(
      StreamedBody body,
      Mode mode,
      @Nullable Result head,
      Function<CallOutcome, Mono<Void>> report,
      Runnable whenOver) {
    this.body = body;
    this.mode = mode;
    this.head = head;
    this.report = report;
    this.whenOver = whenOver;
  }

  /** Completes when the response may be sent. */
  Mono<Void> start(
      Bodies bodies, Time time, Mono<Void> clientGone, Mono<RefusalException> aborted) {
    onLoop(
        () -> {
          boolean buffered = needsRest() && body.buffer(bodies::newBudget);
          if (!buffered) {
            onOverflow();
          } else if (body.isStream()) {
            letGo();
          } else {
            watches.add(time.after(MAX_HOLD_MICROS, () -> onLoop(this::letGo)));
          }
          body.observe(this);
          watches.add(aborted.subscribe(cause -> onLoop(() -> onAbort(cause))));
          clientGone.subscribe(null, null, body::discard);
        });
    return sendable.asMono().doOnError(failure -> body.discard());
  }

  @Override
  public boolean needsRest() {
    return mode == Mode.TO_END || head != null;
  }

  @Override
  public void onOverflow() {
    if (mode == Mode.CAPTURE) {
      head = null;
      report(CallOutcome.ANSWERED).subscribe();
    }
    letGo();
  }

  /** A response that is already flowing to the client is not cut off for the sake of a copy. */
  private void onAbort(RefusalException cause) {
    if (letGo && mode == Mode.CAPTURE) {
      onOverflow();
      body.abortIfUnneeded();
    } else {
      body.abort(cause);
    }
  }

  @Override
  public Mono<Void> onEnd(@Nullable Throwable failure) {
    watches.dispose();
    Body copy = body.copy();
    CallOutcome answered =
        head != null && copy != null
            ? new CallOutcome.Captured(head.withBody(copy))
            : CallOutcome.ANSWERED;
    return report(failure == null ? answered : CallOutcome.UNKNOWN)
        .doFinally(
            signal -> {
              if (failure == null) {
                sendable.tryEmitEmpty();
              } else {
                sendable.tryEmitError(failure);
              }
              whenOver.run();
            });
  }

  /** Tells the filter, if it has not been told. Completes when it has dealt with it. */
  private Mono<Void> report(CallOutcome outcome) {
    if (reported == null) {
      reported = report.apply(outcome).cache();
    }
    return reported;
  }

  /** In a task of its own, as the outer filters must not act in the middle of this one's work. */
  private void letGo() {
    letGo = true;
    body.loop().execute(sendable::tryEmitEmpty);
  }

  private void onLoop(Runnable task) {
    Channels.runOn(body.loop(), task);
  }
}
