package dev.sluice.gateway.observe;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.Grpc;
import dev.sluice.internal.http.RequestNotes;
import dev.sluice.internal.key.ClientAddresses;
import io.opentelemetry.api.trace.Span;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.util.context.Context;

/**
 * The outermost web filter. It gives a request its id, and reports the request once when it ends.
 *
 * <p>Every request pays for this, so it is one hand-written operator instead of a chain of them. A
 * request ends in one of three ways: the chain completes; it is cancelled, because the client has
 * gone; or it fails. Exception handlers run outside all web filters, so a failure before the
 * response is committed is reported at the commit, when its status is known.
 */
final class RequestObserver implements WebFilter {
  /** nginx's status for a client that closed the connection before the response began. */
  static final int CLIENT_CLOSED_REQUEST = 499;

  private final RequestTimers timers;
  private final @Nullable AccessLog accessLog;
  private final @Nullable RequestSpans spans;
  private final ClientAddresses addresses;
  private final Time time;

  RequestObserver(
      RequestTimers timers,
      @Nullable AccessLog accessLog,
      @Nullable RequestSpans spans,
      ClientAddresses addresses,
      Time time) {
    this.timers = timers;
    this.accessLog = accessLog;
    this.spans = spans;
    this.addresses = addresses;
    this.time = time;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    return new Mono<>() {
      @Override
      public void subscribe(CoreSubscriber<? super Void> downstream) {
        Observation observation = new Observation(exchange, downstream);
        exchange.getResponse().beforeCommit(observation::beforeCommit);
        Monos.callNow(() -> chain.filter(exchange)).subscribe(observation);
      }
    };
  }

  /** Spring asks for this on every request. */
  @Override
  public String toString() {
    return "RequestObserver";
  }

  private final class Observation implements CoreSubscriber<Void>, Subscription {
    private final long startMicros = time.micros();
    private final AtomicBoolean reported = new AtomicBoolean();
    private final ServerWebExchange exchange;
    private final CoreSubscriber<? super Void> downstream;
    private final Context context;
    private final String id;
    private final RequestSummary.@Nullable Start start;
    private final @Nullable Span span;

    @SuppressWarnings("NullAway.Init") // onSubscribe precedes every use.
    private Subscription upstream;

    private volatile boolean reportAtCommit;
    private volatile boolean clientGone;

    Observation(ServerWebExchange exchange, CoreSubscriber<? super Void> downstream) {
      this.exchange = exchange;
      this.downstream = downstream;
      this.context = downstream.currentContext(); // Each look would walk through every operator.
      // A writable view of the request's own headers. Mutating the request would copy them all.
      HttpHeaders headers = new HttpHeaders(exchange.getRequest().getHeaders());
      id = RequestIds.assign(headers);
      span = spans == null ? null : spans.start(headers);
      start =
          accessLog == null && spans == null
              ? null
              : new RequestSummary.Start(
                  time.wallClock().instant(),
                  id,
                  span == null ? null : span.getSpanContext().getTraceId(),
                  addresses.of(exchange.getRequest()),
                  RequestNotes.attachTo(exchange));
    }

    /** The id goes on last, over any that came from the upstream or from a stored response. */
    Mono<Void> beforeCommit() {
      exchange.getResponse().getHeaders().set(RequestIds.HEADER, id);
      Object wire = ServerHttpRequestDecorator.getNativeRequest(exchange.getRequest());
      clientGone = wire instanceof Connection connection && !connection.channel().isActive();
      if (reportAtCommit) {
        report(false);
      }
      return Mono.empty();
    }

    @Override
    public Context currentContext() {
      return context;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      upstream = subscription;
      downstream.onSubscribe(this);
    }

    @Override
    public void request(long count) {
      upstream.request(count);
    }

    @Override
    public void onNext(Void never) {}

    @Override
    public void onComplete() {
      report(false);
      downstream.onComplete();
    }

    @Override
    public void onError(Throwable failure) {
      if (exchange.getResponse().isCommitted()) {
        report(true);
      } else {
        reportAtCommit = true;
      }
      downstream.onError(failure);
    }

    /** A client that closes during or just after a response cancels too; its status stands. */
    @Override
    public void cancel() {
      if (!exchange.getResponse().isCommitted()) {
        clientGone = true;
      }
      report(false);
      upstream.cancel();
    }

    private int responseStatus() {
      HttpStatusCode sent =
          requireNonNullElse(exchange.getResponse().getStatusCode(), HttpStatus.OK);
      return exchange.getAttributeOrDefault(Grpc.HTTP_STATUS_ATTRIBUTE, sent).value();
    }

    private void report(boolean aborted) {
      if (reported.getAndSet(true)) {
        return;
      }
      long durationMicros = time.micros() - startMicros;
      int status = clientGone ? CLIENT_CLOSED_REQUEST : responseStatus();
      Route route = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
      if (start != null) {
        RequestSummary summary =
            RequestSummary.of(start, exchange, route, status, durationMicros, aborted);
        if (accessLog != null) {
          accessLog.offer(summary);
        }
        if (span != null) {
          RequestSpans.end(span, summary);
        }
      }
      timers.record(route, status, durationMicros);
    }
  }
}
