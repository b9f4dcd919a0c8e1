package dev.sluice.idempotency;

import dev.sluice.config.Time;
import dev.sluice.http.Ending;
import dev.sluice.http.Envelope;
import dev.sluice.http.Passage;
import dev.sluice.http.Result;
import dev.sluice.idempotency.RecordStore.Found;
import dev.sluice.idempotency.RecordStore.State;
import dev.sluice.lease.Watchdog;
import dev.sluice.store.Persistently;
import dev.sluice.store.StoreUnavailable;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Claims a key and, if the request is its first, sends it on and records how it ended. */
record Execution(Attempt attempt, RecordStore store, Time time) {

  /** Gives what the claim found, once the response of a first request may be sent. */
  Mono<Found> run(Passage passage, ServerWebExchange exchange, GatewayFilterChain chain) {
    long askedAt = time.micros();
    return store
        .claim(attempt)
        .doOnError(StoreUnavailable.class, this::withdraw)
        .delayUntil(
            found ->
                found.state() == State.FREE
                    ? forward(askedAt, passage, exchange, chain)
                    : Mono.empty());
  }

  private void withdraw(StoreUnavailable failure) {
    if (failure.mayHaveRun()) {
      finish(State.FREE, Found.NOTHING);
    }
  }

  /**
   * Losing the lease breaks nothing off: the result is still the best thing to give and to keep.
   */
  private Mono<Void> forward(
      long askedAt, Passage passage, ServerWebExchange exchange, GatewayFilterChain chain) {
    Watchdog.Terms terms = attempt.settings().terms();
    Watchdog watchdog =
        Watchdog.start(time, terms.forEver(), askedAt, () -> store.renew(attempt), lost -> {});
    Disposable overdue =
        time.after(terms.maxHold(), () -> passage.interrupt(Watchdog.Alarm.OVERDUE.problem()));
    return passage.forward(
        exchange,
        chain,
        ending -> {
          watchdog.stop();
          overdue.dispose();
          return record(ending, exchange.getResponse().getStatusCode());
        });
  }

  private Mono<Void> record(Ending ending, @Nullable HttpStatusCode status) {
    if (ending instanceof Ending.Unknown) {
      return finish(State.UNKNOWN, Found.NOTHING);
    }
    if (ending instanceof Ending.NeverSent
        || (status != null && attempt.settings().releaseOn().contains(status.value()))) {
      return finish(State.FREE, Found.NOTHING);
    }
    if (ending instanceof Ending.Kept kept) {
      Result result = kept.result();
      result.headers().remove(HttpHeaders.SET_COOKIE);
      return finish(
          State.DONE,
          new Envelope(Integer.toString(result.status()), result.headers(), result.body()).bytes());
    }
    return finish(State.GONE, Found.NOTHING);
  }

  private Mono<Void> finish(State state, byte[] result) {
    return Persistently.call(store.finish(attempt, state, result), time);
  }
}
