package dev.sluice.lock;

import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.lock.internal.Permit;
import dev.sluice.core.lock.internal.PermitRequest;
import dev.sluice.core.lock.internal.Semaphores;
import dev.sluice.internal.activity.FilterActivity;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.upstream.UpstreamCall;
import dev.sluice.internal.upstream.UpstreamCalls;
import java.util.function.IntSupplier;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Holds one of a key's slots for each request, until its response has ended. */
record ConcurrencyFilter(
    ConcurrencySettings settings,
    Semaphores slots,
    IntSupplier gateways,
    UpstreamCalls upstreamCalls,
    Refusals refusals,
    FilterActivity activity,
    OutcomeCounters<Outcome> outcomes)
    implements GatewayFilter {

  enum Outcome {
    ADMITTED,
    REFUSED
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    return refusals.answering(
        exchange,
        settings.scope().key().keyOrAddress(exchange),
        key -> {
          PermitRequest request = settings.requestFor(key);
          activity.count(exchange, key, request.subject().stateId());
          return upstreamCalls.run(
              exchange,
              UpstreamCall.Mode.WITH_CLIENT,
              call ->
                  acquire(request, call)
                      .flatMap(
                          permit -> call.forward(exchange, chain, outcome -> permit.release())));
        });
  }

  private Mono<Permit> acquire(PermitRequest request, UpstreamCall call) {
    return slots
        .acquire(request, call.clientGone())
        // A lost slot only lets one request too many in, so nothing is aborted.
        .doOnNext(permit -> permit.startRenewal(reason -> {}))
        .cast(Permit.class)
        .onErrorResume(StoreUnavailableException.class, failure -> withoutStore(request, failure))
        .doOnSuccess(permit -> outcomes.count(permit == null ? Outcome.REFUSED : Outcome.ADMITTED))
        .switchIfEmpty(Mono.error(() -> tooMany(request)));
  }

  private Mono<Permit> withoutStore(PermitRequest request, StoreUnavailableException failure) {
    return switch (settings.onStoreFailure()) {
      case LOCAL ->
          Mono.justOrEmpty(
              slots.acquireLocally(
                  request, (int) OnStoreFailure.share(request.permits(), gateways.getAsInt())));
      case ALLOW -> Mono.justOrEmpty(slots.acquireLocally(request, Integer.MAX_VALUE));
      case DENY -> Mono.error(failure);
    };
  }

  private static RefusalException tooMany(PermitRequest request) {
    String detail =
        request.permits() == 1
            ? "Only one request may be in flight. Try again when it has ended."
            : "At most %s requests may be in flight. Try again when one has ended."
                .formatted(request.permits());
    return new RefusalException(Problem.of(HttpStatus.TOO_MANY_REQUESTS, detail).retryAfter(1));
  }
}
