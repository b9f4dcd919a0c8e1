package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.core.ratelimit.LimiterOverloadedException;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.internal.activity.Leaderboard;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.Key;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Finds a request's key, plan and cost, asks the plan's {@link RateLimiter}, and forwards or
 * refuses the request. A shadow filter counts and logs, but refuses, delays and bans nobody.
 */
record RateLimitFilter(
    RateLimitSettings settings,
    RateLimitHeaders headers,
    DecisionMeters meters,
    Leaderboard leaderboard,
    Refusals refusals,
    Time time)
    implements GatewayFilter {

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    RequestCharges charges = RequestCharges.of(exchange, headers);
    Mono<Charge> charge = charge(exchange, charges);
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

  /** Is empty for a request that is exempt. */
  private Mono<Charge> charge(ServerWebExchange exchange, RequestCharges charges) {
    Charge earlier = charges.madeBy(settings);
    if (earlier != null) {
      return Mono.just(earlier); // This is a second attempt behind Retry.
    }
    return Monos.flatMapInline(
        settings.key().keyOrAddress(exchange), key -> charge(key, exchange, charges));
  }

  private Mono<Charge> charge(Key key, ServerWebExchange exchange, RequestCharges charges) {
    KeyId id = new KeyId(key.idIn(settings.name()));
    Plans plans = settings.plans();
    // An override replaces all the key's limits and exemptions here, so one filter charges it.
    boolean overridden = plans.defaultLimiter().isOverridden(id);
    if (overridden
        ? settings.shadow() || charges.includes(id)
        : settings.exemptions().cover(key, exchange)) {
      return Mono.empty();
    }
    return Monos.flatMapInline(
        overridden ? Mono.just(plans.defaultLimiter()) : plans.limiterFor(exchange),
        limiter ->
            Monos.flatMapInline(
                settings.cost().of(exchange), cost -> reserve(limiter, key, id, cost, charges)));
  }

  private Mono<Charge> reserve(
      RateLimiter limiter, Key key, KeyId id, long cost, RequestCharges charges) {
    return Monos.flatMapInline(
        limiter.reserve(id, cost),
        decision -> {
          meters.count(decision);
          int requests = charges.markCounted(id) ? 1 : 0;
          boolean refused = !decision.admitted() && !settings.shadow();
          leaderboard.count(settings.name(), key, id.digest(), requests, refused);
          Charge charge = new Charge(settings, limiter, key, id, cost, decision, time);
          if (decision.admitted()) {
            charges.add(charge);
          }
          return Mono.just(charge);
        });
  }

  private Mono<Void> enforce(
      Charge charge, RequestCharges charges, ServerWebExchange exchange, GatewayFilterChain chain) {
    if (!charge.decision.admitted()) {
      return refuse(charge, charges, exchange);
    }
    Mono<Void> forward = forward(charge, exchange, chain);
    long delayMicros = charge.delayLeftMicros(time);
    return delayMicros <= 0
        ? forward
        : forward.delaySubscription(Duration.of(delayMicros, ChronoUnit.MICROS), time.scheduler());
  }

  private Mono<Void> observe(Charge charge, ServerWebExchange exchange, GatewayFilterChain chain) {
    if (charge.decision.admitted()) {
      return forward(charge, exchange, chain);
    }
    List<LimitStatus> limits = charge.decision.limits();
    refusals.log(
        "nothing, in shadow",
        () -> limits.stream().filter(LimitStatus::exceeded).map(LimitStatus::limit).toList(),
        charge.key);
    return chain.filter(exchange);
  }

  /** Settles as soon as the upstream's headers are there, so that hanging up avoids no cost. */
  private Mono<Void> forward(Charge charge, ServerWebExchange exchange, GatewayFilterChain chain) {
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
      settings.ban().countRefusal(charge.keyId, charge.decision, charge.limiter);
    }
    List<PolicyStatus> violated = charges.refuse(charge.decision);
    refusals.report(
        exchange,
        settings.rejection().status(),
        () -> banned ? "ban" : RateLimitHeaders.tightest(violated).limit(),
        charge.key);
    return settings.rejection().send(exchange, banned, violated);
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
