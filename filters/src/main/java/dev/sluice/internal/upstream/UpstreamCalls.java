package dev.sluice.internal.upstream;

import dev.sluice.core.internal.async.Drain;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.BodyBudget;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Starts {@link UpstreamCall}s, and at shutdown waits for those whose clients have gone. */
public final class UpstreamCalls implements SmartLifecycle {
  private static final String AT_MOST_ONCE = UpstreamCalls.class.getName() + ".atMostOnce";
  private static final String RUNNING = UpstreamCalls.class.getName() + ".running";

  private final Bodies bodies;
  private final Time time;
  private final AtomicInteger open = new AtomicInteger();
  private final Drain drain = new Drain(() -> open.get() == 0);
  private volatile boolean running;

  UpstreamCalls(Bodies bodies, Time time) {
    this.bodies = bodies;
    this.time = time;
  }

  /** Forbids sending this request a second time, even if its method is idempotent. */
  public static void sendAtMostOnce(ServerWebExchange exchange) {
    exchange.getAttributes().put(AT_MOST_ONCE, true);
  }

  static boolean isAtMostOnce(ServerWebExchange exchange) {
    return exchange.getAttribute(AT_MOST_ONCE) != null;
  }

  /** Whether a filter's work is under way, which then sees to the response if the client goes. */
  static boolean isRunningOn(ServerWebExchange exchange) {
    AtomicInteger count = exchange.getAttribute(RUNNING);
    return count != null && count.get() > 0;
  }

  /** Runs a filter's work under a subscription of its own, which the client cannot cancel. */
  public <T> Mono<T> run(
      ServerWebExchange exchange, UpstreamCall.Mode mode, Function<UpstreamCall, Mono<T>> work) {
    return Mono.create(
        answer -> {
          ResponseBodies.discard(exchange); // of an attempt that a Retry has given up
          AtomicInteger runningHere =
              (AtomicInteger)
                  exchange.getAttributes().computeIfAbsent(RUNNING, name -> new AtomicInteger());
          runningHere.incrementAndGet();
          Optional<BodyBudget> requestBody = Bodies.budgetOf(exchange);
          requestBody.ifPresent(BodyBudget::retain);
          open.incrementAndGet();
          TrackedCall call =
              new TrackedCall(mode, answer.contextView(), bodies, time, () -> closed(requestBody));
          answer.onCancel(call::onClientGone);
          Mono.defer(() -> work.apply(call))
              .singleOptional()
              .doOnTerminate(runningHere::decrementAndGet) // A Mono does this before its value.
              .doFinally(
                  signal -> {
                    call.release();
                    if (call.isClientGone() && !isRunningOn(exchange)) {
                      Metering.end(exchange); // ResponseWriter has left it to this work.
                    }
                  })
              .subscribe(
                  value -> answer.success(value.orElse(null)),
                  answer::error,
                  null,
                  Context.of(answer.contextView()));
        });
  }

  private void closed(Optional<BodyBudget> requestBody) {
    requestBody.ifPresent(BodyBudget::release);
    open.decrementAndGet();
    drain.onWorkEnded();
  }

  @Override
  public void start() {
    running = true;
  }

  @Override
  public void stop() {
    running = false;
  }

  @Override
  public void stop(Runnable callback) {
    stop();
    drain.whenIdle(callback);
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  /** The web server's graceful shutdown, so that the two waits share one timeout. */
  @Override
  public int getPhase() {
    return WebServerApplicationContext.GRACEFUL_SHUTDOWN_PHASE;
  }
}
