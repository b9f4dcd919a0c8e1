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
            Monos.flatMapInline(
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
        .doOnNext(charges::add);
  }

  private Mono<Charge> reserve(
      Plan plan, Key key, KeyId id, long cost, ServerWebExchange exchange, RequestCharges charges) {
    return Monos.flatMapInline(
        settings.waitMicros() == 0
            ? plan.limiter().reserve(id, cost)
            : reserveOrWait(plan.limiter(), id, cost, exchange, charges),
        decision -> {
          meters.count(decision);
          Charge charge =
              new Charge(settings, plan, key, id, cost, decision, usageOf(exchange), time);
          if (decision.admitted()) {
            activity.count(exchange, key, id.digest());
            charges.add(charge);
          }
          return Mono.just(charge);
        });
  }

  private Mono<Decision> reserveOrWait(
      RateLimiter limiter,
      KeyId id,
      long cost,
      ServerWebExchange exchange,
      RequestCharges charges) {
    long deadlineMicros = time.micros() + settings.waitMicros();
    Mono<Decision> decision =
        queues.reserve(TokenRequest.of(limiter, id, cost, deadlineMicros, exchange.getRequest()));
    return Monos.isScalar(decision) ? decision : charges.refundingOnHangUp(decision);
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
    return settings.rejection().send(exchange, banned, violated);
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
