package dev.sluice.ratelimit;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.llm.Estimate;
import dev.sluice.internal.llm.LlmCall;
import dev.sluice.internal.llm.RequestLimits;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * {@code cost: llm-tokens}: a request reserves what it may use, and is settled to what it did use.
 *
 * @param defaultOutput what to reserve for an output with no cap
 * @param requestUsage whether to make OpenAI's streams report their usage
 */
record LlmTokens(long defaultOutput, boolean requestUsage) implements Cost {
  static final String NAME = RequestLimits.LLM_TOKENS;

  /** Other calls may take what is left between two tries. */
  private static final int MAX_TRIES = 4;

  /** The last decision on a request, and the tokens that it was about. */
  record Reservation(long tokens, Decision decision) {}

  /** Empty if the cost is of another kind. */
  static Optional<Cost> read(Arguments arguments) {
    if (arguments.get("cost", "", NAME::equalsIgnoreCase)) {
      if (arguments.optional("settle", text -> text).isPresent()) {
        throw new ConfigurationException(
            "'cost: llm-tokens' settles to the usage in the response by itself. Drop 'settle'.");
      }
      return Optional.of(
          new LlmTokens(
              arguments.get(
                  "default-output", "1024", text -> Values.number(text, 1, Limit.MAX_TOKENS)),
              arguments.get("request-usage", "true", Values::flag)));
    }
    for (String name : List.of("default-output", "request-usage")) {
      if (arguments.optional(name, text -> text).isPresent()) {
        throw new ConfigurationException("'" + name + "' needs 'cost: llm-tokens'.");
      }
    }
    return Optional.empty();
  }

  /** Every request of the route becomes an {@link LlmCall}, also one that the filter lets pass. */
  GatewayFilter around(GatewayFilter filter) {
    return (exchange, chain) -> {
      LlmCall call = LlmCall.of(exchange);
      if (!requestUsage) {
        call.doNotRequestUsage();
      }
      return filter.filter(exchange, chain);
    };
  }

  /** For a request that no limit refuses. It is 0 for one that uses no tokens. */
  @Override
  public Mono<Long> of(ServerWebExchange exchange) {
    return LlmCall.of(exchange)
        .estimate(exchange, false)
        .map(estimate -> estimate.most(defaultOutput))
        .defaultIfEmpty(0L);
  }

  /**
   * Reserves the most that the request may use. If its output has no cap and that is refused, it
   * reserves what is left. Starting low would let parallel calls pass on the same tokens.
   */
  Mono<Reservation> reserve(Estimate estimate, LongFunction<Mono<Decision>> limiter) {
    return reserve(estimate.most(defaultOutput), estimate.least(), MAX_TRIES, limiter);
  }

  private static Mono<Reservation> reserve(
      long tokens, long least, int tries, LongFunction<Mono<Decision>> limiter) {
    return Monos.flatMapInline(
        limiter.apply(tokens),
        decision -> {
          if (decision.outcome() != Decision.Outcome.REFUSED || tokens == least) {
            return Mono.just(new Reservation(tokens, decision));
          }
          long next = tries == 1 ? least : Math.max(least, Math.min(tokens - 1, room(decision)));
          return reserve(next, least, tries - 1, limiter);
        });
  }

  /** A refusal of more than a limit's burst does not say what is left. */
  private static long room(Decision refusal) {
    return refusal.limits().stream()
        .filter(LimitStatus::exceeded)
        .mapToLong(
            status ->
                status.resetInMicros() == LimitStatus.NEVER
                    ? status.limit().burst()
                    : status.remaining())
        .min()
        .orElse(0);
  }
}
