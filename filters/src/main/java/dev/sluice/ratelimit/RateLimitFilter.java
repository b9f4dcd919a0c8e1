package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.core.ratelimit.LimiterOverloadedException;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.internal.activity.FilterActivity;
import dev.sluice.internal.activity.RefusalCause;
import dev.sluice.internal.admission.AdmissionQueues;
import dev.sluice.internal.admission.TokenRequest;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.llm.LlmCall;
import dev.sluice.internal.llm.StatedCost;
import dev.sluice.internal.usage.RequestUsage;
import dev.sluice.ratelimit.Plans.Plan;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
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
    FilterActivity activity,
    AdmissionQueues queues,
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

  /** Is empty for an exempt request that is nobody's usage. */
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
      return exempt(key, id, exchange, charges);
    }
    return Monos.flatMapInline(
        overridden ? Mono.just(plans.defaultPlan()) : plans.planFor(exchange),
        plan ->
            settings.cost() instanceof LlmTokens tokens
                ? reserveTokens(tokens, plan, key, id, exchange, charges)
                : Monos.flatMapInline(
                    settings.cost().of(exchange),
                    cost -> reserve(plan, key, id, cost, exchange, charges)));
  }

  /** An exempt user is invoiced too, but not refused for a cost that cannot be read. */
  private Mono<Charge> exempt(
      Key key, KeyId id, ServerWebExchange exchange, RequestCharges charges) {
    RequestUsage usage = usageOf(exchange);
    if (usage == null) {
      return Mono.empty();
    }
    Plan plan = settings.plans().defaultPlan();
    return settings
        .cost()
        .of(exchange)
        .onErrorReturn(RefusalException.class, 1L)
        .map(cost -> new Charge(settings, plan, key, id, cost, new Charge.Exempt(), usage, time))
        .doOnNext(charge -> admit(charge, exchange, charges));
  }

  private Mono<Charge> reserve(
      Plan plan, Key key, KeyId id, long cost, ServerWebExchange exchange, RequestCharges charges) {
    return Monos.flatMapInline(
        decide(plan, id, cost, deadlineMicros(), exchange, charges),
        decision -> Mono.just(onDecision(plan, key, id, cost, decision, exchange, charges)));
  }

  /** A request that uses no tokens passes as an exempt one does. */
  private Mono<Charge> reserveTokens(
      LlmTokens tokens,
      Plan plan,
      Key key,
      KeyId id,
      ServerWebExchange exchange,
      RequestCharges charges) {
    return Monos.flatMapInline(
        LlmCall.of(exchange).estimate(exchange, !settings.shadow()),
        estimate -> {
          long deadlineMicros = deadlineMicros();
          Mono<Charge> decided =
              tokens
                  .reserve(
                      estimate, cost -> decide(plan, id, cost, deadlineMicros, exchange, charges))
                  .map(
                      made ->
                          onDecision(
                              plan, key, id, made.tokens(), made.decision(), exchange, charges))
                  .doOnNext(charge -> charge.estimate = estimate);
          // A hang-up must not cancel the store's reply, or the reservation could not be given
          // back.
          return settings.waitMicros() == 0 ? decided.cache() : decided;
        },
        () -> exempt(key, id, exchange, charges));
  }

  private long deadlineMicros() {
    return settings.waitMicros() == 0 ? 0 : time.micros() + settings.waitMicros();
  }

  private Mono<Decision> decide(
      Plan plan,
      KeyId id,
      long cost,
      long deadlineMicros,
      ServerWebExchange exchange,
      RequestCharges charges) {
    if (settings.waitMicros() == 0) {
      return plan.limiter().reserve(id, cost);
    }
    Mono<Decision> decision =
        queues.reserve(
            TokenRequest.of(plan.limiter(), id, cost, deadlineMicros, exchange.getRequest()));
    return Monos.isScalar(decision) ? decision : charges.refundingOnHangUp(decision);
  }

  private Charge onDecision(
      Plan plan,
      Key key,
      KeyId id,
      long cost,
      Decision decision,
      ServerWebExchange exchange,
      RequestCharges charges) {
    meters.count(decision);
    Charge charge = new Charge(settings, plan, key, id, cost, decision, usageOf(exchange), time);
    if (decision.admitted()) {
      activity.count(exchange, key, id.digest());
      admit(charge, exchange, charges);
    }
    return charge;
  }

  private void admit(Charge charge, ServerWebExchange exchange, RequestCharges charges) {
    charges.add(charge);
    StatedCost stated = settings.settlement().body();
    if (stated != null) {
      charge.settleWhenRead(stated.of(exchange), exchange).subscribe();
    } else if (settings.countsLlmTokens()) {
      LlmCall call = LlmCall.of(exchange);
      charge
          .settleWhenRead(call.reading(), exchange)
          .filter(reading -> call.markCounted())
          .subscribe(reading -> meters.countTokens(charge.paid(), reading.isFinal()));
    }
  }

  private @Nullable RequestUsage usageOf(ServerWebExchange exchange) {
    return settings.shadow() ? null : RequestUsage.of(exchange);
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
