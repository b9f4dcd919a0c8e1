package dev.sluice.internal.upstream;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.Grpc;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Result;
import dev.sluice.internal.transport.AttemptLog;
import dev.sluice.internal.transport.AttemptLog.Summary;
import dev.sluice.internal.transport.ResponseBody;
import dev.sluice.internal.transport.StreamedBody;
import dev.sluice.internal.transport.Tunnel;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.ContextView;

/** An {@link UpstreamCall} that learns from an {@link AttemptLog} what was sent and answered. */
final class TrackedCall implements UpstreamCall {
  private final Mode mode;
  private final AttemptLog log;
  private final Bodies bodies;
  private final Time time;
  private final Runnable whenOver;
  private final Sinks.Empty<Void> hangUp = Sinks.empty();
  private final Sinks.One<RefusalException> aborted = Sinks.one();
  private volatile boolean clientGone;

  /** The filter's work holds the call, and so does a response that it is still following. */
  private final AtomicInteger holders = new AtomicInteger(1);

  TrackedCall(Mode mode, ContextView context, Bodies bodies, Time time, Runnable whenOver) {
    this.mode = mode;
    this.log = new AttemptLog(context);
    this.bodies = bodies;
    this.time = time;
    this.whenOver = whenOver;
  }

  @Override
  public Mono<Void> clientGone() {
    return hangUp.asMono();
  }

  @Override
  public void abort(Problem problem) {
    aborted.tryEmitValue(new RefusalException(problem));
  }

  void onClientGone() {
    clientGone = true;
    hangUp.tryEmitEmpty();
    if (mode == Mode.WITH_CLIENT) {
      aborted.tryEmitValue(RefusalException.badRequest("The client hung up."));
    }
  }

  boolean isClientGone() {
    return clientGone;
  }

  void release() {
    if (holders.decrementAndGet() == 0) {
      whenOver.run();
    }
  }

  @Override
  public Mono<Void> forward(
      ServerWebExchange exchange,
      GatewayFilterChain chain,
      Predicate<Result> worthCapturing,
      Function<CallOutcome, Mono<Void>> onOutcome) {
    if (clientGone) {
      return onOutcome.apply(CallOutcome.NEVER_SENT);
    }
    ServerHttpResponse response = exchange.getResponse();
    HttpHeaders earlier = mode == Mode.CAPTURE ? HttpHeaders.copyOf(response.getHeaders()) : null;
    return chain
        .filter(exchange)
        .contextWrite(context -> context.put(AttemptLog.class, log))
        .or(aborted.asMono().flatMap(Mono::error))
        .onErrorResume(
            failure -> {
              boolean sent = log.close() != Summary.NONE_SENT;
              ResponseBodies.discard(exchange);
              return onOutcome
                  .apply(sent ? CallOutcome.UNKNOWN : CallOutcome.NEVER_SENT)
                  .then(Mono.error(failure));
            })
        .then(
            Mono.defer(
                () -> {
                  Summary attempts = log.close();
                  ResponseBody body = ResponseBodies.current(exchange);
                  if (body == null) {
                    return onOutcome.apply(withoutResponse(attempts, exchange));
                  }
                  // A gRPC response is nothing without its trailers, which a result lacks.
                  Result head =
                      earlier == null || Grpc.isCall(response.getHeaders())
                          ? null
                          : Result.headOf(response, earlier);
                  // An attempt that a later Retry gave up on may still be running.
                  return follow(
                      body,
                      head != null && worthCapturing.test(head) ? head : null,
                      attempts == Summary.SOME_UNANSWERED
                          ? outcome -> onOutcome.apply(CallOutcome.UNKNOWN)
                          : onOutcome);
                }));
  }

  /** A later filter has answered: before the call, or in place of the upstream's response. */
  private static CallOutcome withoutResponse(Summary attempts, ServerWebExchange exchange) {
    if (attempts == Summary.NONE_SENT) {
      return CallOutcome.NEVER_SENT;
    }
    return attempts == Summary.ALL_ANSWERED && RoutingFilter.wasAnsweredLocally(exchange)
        ? CallOutcome.ANSWERED
        : CallOutcome.UNKNOWN;
  }

  private Mono<Void> follow(
      ResponseBody body, @Nullable Result head, Function<CallOutcome, Mono<Void>> onOutcome) {
    Function<CallOutcome, Mono<Void>> report =
        outcome -> Mono.defer(() -> onOutcome.apply(outcome)).onErrorComplete();
    if (body instanceof StreamedBody streamed) {
      holders.incrementAndGet();
      return new BodyFollower(streamed, mode, head, report, this::release)
          .start(bodies, time, hangUp.asMono(), aborted.asMono());
    }
    hangUp.asMono().subscribe(null, null, body::discard);
    if (body instanceof Tunnel tunnel) {
      holders.incrementAndGet();
      aborted.asMono().subscribe(cause -> tunnel.discard());
      tunnel.closed().then(report.apply(CallOutcome.ANSWERED)).subscribe(null, null, this::release);
      return Mono.empty();
    }
    Body whole = ((ResponseBody.Whole) body).body();
    return report.apply(
        head != null && whole.size() <= bodies.maxBodyBytes()
            ? new CallOutcome.Captured(head.withBody(whole))
            : CallOutcome.ANSWERED);
  }
}
