package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.core.ratelimit.LimiterOverloadedException;
import dev.sluice.internal.activity.FilterActivity;
import dev.sluice.internal.activity.RefusalCause;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.ratelimit.RateLimitHeaders.PolicyStatus;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Forwards or refuses a request, as its {@link Charge} says. A shadow filter counts and logs, but
 * refuses, delays and bans nobody.
 */
record RateLimitFilter(
    RateLimitSettings settings,
    RateLimitHeaders headers,
    Charger charger,
    FilterActivity activity,
    Refusals refusals,
    Time time)
    implements GatewayFilter {

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    RequestCharges charges = RequestCharges.of(exchange, headers);
    Mono<Charge> charge = charger.charge(exchange, charges);
    if (settings.shadow()) {
      return Monos.flatMapInline(
          charge.onErrorComplete(failure -> Refusals.answers(translate(failure))),
          decided -> observe(decided, exchange, chain),
          () -> chain.filter(exchange));
    }
    return Monos.flatMapInline(
            charge,
            decided -> enforce(decided, charges, exchange, chain),
            () -> chain.filter(exchange))
        .onErrorResume(failure -> onError(translate(failure), charges, exchange));
  }

  private Mono<Void> enforce(
      Charge charge, RequestCharges charges, ServerWebExchange exchange, GatewayFilterChain chain) {
    if (!charge.decision.admitted()) {
      return refuse(charge, charges, exchange);
    }
    long delayMicros = charge.delayLeftMicros(time);
    if (delayMicros <= 0) {
      return forward(charge, exchange, chain);
    }
    return charges
        .refundingOnHangUp(
            Mono.delay(Duration.of(delayMicros, ChronoUnit.MICROS), time.scheduler()))
        .flatMap(turn -> forward(charge, exchange, chain));
  }

  private Mono<Void> observe(Charge charge, ServerWebExchange exchange, GatewayFilterChain chain) {
    if (charge.decision.admitted()) {
      return forward(charge, exchange, chain);
    }
    List<LimitStatus> limits = charge.decision.limits();
    Supplier<?> rule =
        () ->
            limits.stream()
                .filter(LimitStatus::exceeded)
                .map(status -> status.limit().toString())
                .collect(Collectors.joining(", "));
    refusals.log("nothing, in shadow", rule, charge.key);
    recordRefusal(charge, rule, exchange);
    return chain.filter(exchange);
  }

  /** Settles as soon as the upstream's headers are there, so that hanging up avoids no cost. */
  private Mono<Void> forward(Charge charge, ServerWebExchange exchange, GatewayFilterChain chain) {
    charge.recordAdmission();
    Mono<Void> forward = chain.filter(exchange);
    if (!settings.settlement().isEnabled()) {
      return forward;
    }
    return forward.doOnSuccess(
        done -> {
          if (!exchange.getResponse().isCommitted()) {
            charge.settle(exchange.getResponse());
          }
        });
  }

  private Mono<Void> refuse(Charge charge, RequestCharges charges, ServerWebExchange exchange) {
    boolean banned = charge.decision.outcome() == Decision.Outcome.BANNED;
    if (settings.ban() != null && !banned) {
      settings.ban().countRefusal(charge.keyId, charge.decision, charge.plan.limiter());
    }
    List<PolicyStatus> violated = charges.refuse(charge);
    Supplier<?> rule = () -> banned ? "ban" : RateLimitHeaders.tightest(violated).limit();
    refusals.report(exchange, settings.rejection().status(), rule, charge.key);
    recordRefusal(charge, rule, exchange);
    return settings.rejection().send(exchange, banned, violated, charge.estimate);
  }

  private void recordRefusal(Charge charge, Supplier<?> rule, ServerWebExchange exchange) {
    charge.recordRefusal();
    int status = settings.rejection().status().value();
    activity.refused(
        exchange,
        charge.key,
        charge.keyId.digest(),
        new RefusalCause(status, rule, charge.plan.name(), charge.reserved, settings.shadow()));
  }

  /** A request that the gateway itself refuses, here or in a later filter, costs nothing. */
  private Mono<Void> onError(
      Throwable failure, RequestCharges charges, ServerWebExchange exchange) {
    if (Refusals.answers(failure)) {
      charges.refundAll();
    }
    return refusals.answering(exchange, Mono.error(failure));
  }

  private static Throwable translate(Throwable failure) {
    return failure instanceof LimiterOverloadedException
        ? new RefusalException(Problem.unavailable(requireNonNull(failure.getMessage())))
        : failure;
  }
}
