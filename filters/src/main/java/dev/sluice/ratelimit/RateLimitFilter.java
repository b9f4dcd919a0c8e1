package dev.sluice.ratelimit;

import dev.sluice.config.Time;
import dev.sluice.http.Problem;
import dev.sluice.http.Refusal;
import dev.sluice.http.Refusals;
import dev.sluice.key.Key;
import dev.sluice.ratelimit.Bill.Charge;
import dev.sluice.ratelimit.Bill.Line;
import dev.sluice.ratelimit.Decision.Reading;
import dev.sluice.store.StoreUnavailable;
import java.util.List;
import java.util.Map;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Charges a request to its key's limits, and passes it on or answers 429. */
record RateLimitFilter(
    RateLimitSettings settings,
    Limiter limiter,
    RateLimitHeaders headers,
    DecisionMeters meters,
    Refusals refusals)
    implements GatewayFilter {

  private static final String QUOTA_EXCEEDED =
      "https://iana.org/assignments/http-problem-types#quota-exceeded";

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    Bill bill = Bill.of(exchange, headers);
    return refusals.answering(
        exchange,
        settings
            .key()
            .keyOrAddress(exchange)
            .flatMap(key -> charge(exchange, chain, bill, key))
            .doOnError(
                e -> e instanceof Refusal || e instanceof StoreUnavailable,
                undecided -> bill.abandon(this::refund)));
  }

  private Mono<Void> charge(
      ServerWebExchange exchange, GatewayFilterChain chain, Bill bill, Key key) {
    Account account = new Account(key.idIn(settings.name()), settings.limits());
    if (bill.covers(account)) {
      return chain.filter(exchange);
    }
    return limiter
        .take(account, 1, settings.mode())
        .flatMap(
            decision -> {
              meters.count(decision);
              if (!decision.admitted()) {
                List<Line> violated = bill.refuse(decision, this::refund);
                return refusals.send(
                    exchange,
                    problem(violated),
                    () -> RateLimitHeaders.tightest(violated).limit(),
                    key);
              }
              bill.add(new Charge(account, 1, decision));
              return chain.filter(exchange);
            });
  }

  private void refund(Charge charge) {
    limiter.refund(charge.account(), charge.decision(), charge.cost());
  }

  private static Problem problem(List<Line> violated) {
    Reading longest = RateLimitHeaders.tightest(violated);
    long seconds = longest.resetIn() == Reading.NEVER ? 0 : Time.seconds(longest.resetIn());
    String detail =
        seconds == 0
            ? "The limit of "
                + longest.limit()
                + " has no room for this request, and waiting will not help."
            : "The limit of " + longest.limit() + " is used up. Try again in " + seconds + " s.";
    List<String> policies = violated.stream().map(Line::policy).toList();
    return new Problem(
        HttpStatus.TOO_MANY_REQUESTS,
        QUOTA_EXCEEDED,
        "Quota exceeded",
        detail,
        seconds,
        Map.of("violated-policies", policies));
  }
}
