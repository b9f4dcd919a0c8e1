package dev.sluice.ratelimit;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.internal.activity.FilterActivity;
import dev.sluice.internal.admission.AdmissionQueues;
import dev.sluice.internal.admission.TokenRequest;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.llm.LlmCall;
import dev.sluice.internal.llm.StatedCost;
import dev.sluice.internal.usage.RequestUsage;
import dev.sluice.ratelimit.Plans.Plan;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Finds a request's key, plan and cost, and asks the plan's {@link RateLimiter} for the tokens. */
record Charger(
    RateLimitSettings settings,
    DecisionMeters meters,
    FilterActivity activity,
    AdmissionQueues queues,
    Time time) {

  /** Is empty for an exempt request that is nobody's usage. */
  Mono<Charge> charge(ServerWebExchange exchange, RequestCharges charges) {
    Charge earlier = charges.madeBy(settings);
    if (earlier != null) {
      return Mono.just(earlier); // This is a second attempt behind Retry.
    }
    return Monos.flatMapInline(
        settings.key().keyOrAddress(exchange),
        key -> new KeyedRequest(exchange, charges, key).charge());
  }

  private final class KeyedRequest {
    private final ServerWebExchange exchange;
    private final RequestCharges charges;
    private final Key key;
    private final KeyId id;

    KeyedRequest(ServerWebExchange exchange, RequestCharges charges, Key key) {
      this.exchange = exchange;
      this.charges = charges;
      this.key = key;
      this.id = new KeyId(key.idIn(settings.name()));
    }

    Mono<Charge> charge() {
      Plans plans = settings.plans();
      // An override replaces all the key's limits and exemptions here, so one filter charges it.
      boolean overridden = plans.defaultLimiter().isOverridden(id);
      if (overridden
          ? settings.shadow() || charges.includes(id)
          : settings.exemptions().cover(key, exchange)) {
        return exempt();
      }
      return Monos.flatMapInline(
          overridden ? Mono.just(plans.defaultPlan()) : plans.planFor(exchange),
          plan ->
              settings.cost() instanceof LlmTokens tokens
                  ? reserveTokens(tokens, plan)
                  : Monos.flatMapInline(settings.cost().of(exchange), cost -> reserve(plan, cost)));
    }

    /** An exempt user is invoiced too, but not refused for a cost that cannot be read. */
    private Mono<Charge> exempt() {
      if (usage() == null) {
        return Mono.empty();
      }
      return settings
          .cost()
          .of(exchange)
          .onErrorReturn(RefusalException.class, 1L)
          .map(cost -> newCharge(settings.plans().defaultPlan(), cost, new Charge.Exempt()))
          .doOnNext(this::admit);
    }

    private Mono<Charge> reserve(Plan plan, long cost) {
      return Monos.flatMapInline(
          decide(plan, cost, deadlineMicros()),
          decision -> Mono.just(onDecision(plan, cost, decision)));
    }

    /** A request that uses no tokens passes as an exempt one does. */
    private Mono<Charge> reserveTokens(LlmTokens tokens, Plan plan) {
      return Monos.flatMapInline(
          LlmCall.of(exchange).estimate(exchange, !settings.shadow()),
          estimate -> {
            long deadlineMicros = deadlineMicros();
            Mono<Charge> decided =
                tokens
                    .reserve(estimate, cost -> decide(plan, cost, deadlineMicros))
                    .map(made -> onDecision(plan, made.tokens(), made.decision()))
                    .doOnNext(charge -> charge.estimate = estimate);
            // A hang-up must not cancel the store's reply, or the tokens could not be given back.
            return settings.waitMicros() == 0 ? decided.cache() : decided;
          },
          this::exempt);
    }

    private long deadlineMicros() {
      return settings.waitMicros() == 0 ? 0 : time.micros() + settings.waitMicros();
    }

    private Mono<Decision> decide(Plan plan, long cost, long deadlineMicros) {
      if (settings.waitMicros() == 0) {
        return plan.limiter().reserve(id, cost);
      }
      Mono<Decision> decision =
          queues.reserve(
              TokenRequest.of(plan.limiter(), id, cost, deadlineMicros, exchange.getRequest()));
      return Monos.isScalar(decision) ? decision : charges.refundingOnHangUp(decision);
    }

    private Charge onDecision(Plan plan, long cost, Decision decision) {
      meters.count(decision);
      Charge charge = newCharge(plan, cost, decision);
      if (decision.admitted()) {
        activity.count(exchange, key, id.digest());
        admit(charge);
      }
      return charge;
    }

    private Charge newCharge(Plan plan, long cost, Decision decision) {
      return new Charge(settings, plan, key, id, cost, decision, usage(), time);
    }

    private void admit(Charge charge) {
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

    private @Nullable RequestUsage usage() {
      return settings.shadow() ? null : RequestUsage.of(exchange);
    }
  }
}
