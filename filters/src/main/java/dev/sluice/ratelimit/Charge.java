package dev.sluice.ratelimit;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.llm.Estimate;
import dev.sluice.internal.upstream.Metering;
import dev.sluice.internal.upstream.Reading;
import dev.sluice.internal.usage.RequestUsage;
import dev.sluice.ratelimit.Plans.Plan;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * What one filter decided for one request, and what the request has paid so far. It keeps the
 * limiter's counts and the user's recorded usage in step.
 */
final class Charge {
  private static final long NO_DELAY = Long.MIN_VALUE;

  /** The admission of a request that no limit counts, but that is part of its user's usage. */
  record Exempt() implements Decision {
    @Override
    public Outcome outcome() {
      return Outcome.ADMITTED;
    }

    @Override
    public Tier tier() {
      return Tier.LOCAL;
    }

    @Override
    public List<LimitStatus> limits() {
      return List.of();
    }

    @Override
    public Duration delay() {
      return Duration.ZERO;
    }
  }

  final RateLimitSettings settings;
  final Plan plan;
  final Key key;
  final KeyId keyId;
  final Decision decision;
  final long reserved;
  private final @Nullable RequestUsage usage;
  private final AtomicLong paid;
  private final long forwardAtMicros;

  /** What the request was judged by, under {@code cost: llm-tokens}. */
  @Nullable Estimate estimate;

  /** Set if the cost is read from the response's body, which may end before or after the commit. */
  private @Nullable Metering metering;

  private volatile long metered;
  private volatile boolean refundedByStatus;

  /** {@code usage} is null for an anonymous request, and in shadow. */
  Charge(
      RateLimitSettings settings,
      Plan plan,
      Key key,
      KeyId keyId,
      long cost,
      Decision decision,
      @Nullable RequestUsage usage,
      Time time) {
    this.settings = settings;
    this.plan = plan;
    this.key = key;
    this.keyId = keyId;
    this.decision = decision;
    this.reserved = cost;
    this.usage = usage;
    this.metered = cost;
    this.paid = new AtomicLong(cost);
    Duration delay = decision.delay();
    this.forwardAtMicros = delay.isZero() ? NO_DELAY : time.micros() + Time.micros(delay);
  }

  boolean isExempt() {
    return decision instanceof Exempt;
  }

  /** How much longer a leaky bucket holds the request. */
  long delayLeftMicros(Time time) {
    return forwardAtMicros == NO_DELAY ? 0 : forwardAtMicros - time.micros();
  }

  /** The request goes on: for the first time, or again behind Retry. */
  void recordAdmission() {
    if (usage == null) {
      return;
    }
    if (settings.hasCost()) {
      usage.admit(settings.usageName(), reserved);
    } else {
      usage.admit(settings.usageName());
    }
  }

  void recordRefusal() {
    if (usage != null) {
      usage.refuse(settings.usageName());
    }
  }

  /** Settles to the reading when it comes, and gives it on. Subscribe once. */
  Mono<Reading> settleWhenRead(Mono<Reading> reading, ServerWebExchange exchange) {
    metering = Metering.of(exchange);
    ServerHttpResponse response = exchange.getResponse();
    return reading.doOnNext(
        read -> {
          metered = read.cost(reserved);
          if (response.isCommitted() ? settings.settlement().refunds(response) : refundedByStatus) {
            refund();
          } else {
            settleTo(metered);
          }
        });
  }

  void onCommit(ServerHttpResponse response) {
    if (metering != null) {
      metering.onCommit(); // If the response is whole, its headers can show what it cost.
    }
    settle(response);
  }

  /** Corrects the charge to what the response's head states. It is idempotent. */
  void settle(ServerHttpResponse response) {
    Settlement settlement = settings.settlement();
    if (!settlement.isEnabled()) {
      return;
    }
    boolean wasRefunded = refundedByStatus;
    refundedByStatus = settlement.refunds(response);
    if (refundedByStatus) {
      refund();
    } else if (settlement.header() != null) {
      settleTo(settlement.costOf(response, reserved));
    } else if (wasRefunded) {
      correctTo(metered); // That was an earlier attempt, behind Retry.
    }
  }

  long paid() {
    return paid.get();
  }

  private void settleTo(long cost) {
    correctTo(cost);
    if (usage != null) {
      usage.settle(settings.usageName(), cost);
    }
  }

  void refund() {
    correctTo(0);
    if (usage != null) {
      usage.refund(settings.usageName());
    }
  }

  /** A status from the decision, with what has been refunded or charged since. */
  LimitStatus afterSettlement(LimitStatus status) {
    Limit limit = status.limit();
    long remaining =
        Math.max(0, Math.min(limit.burst(), status.remaining() + reserved - paid.get()));
    return new LimitStatus(limit, remaining, status.resetInMicros(), status.exceeded());
  }

  private void correctTo(long cost) {
    long excess = paid.getAndSet(cost) - cost;
    if (!isExempt()) {
      plan.limiter().refund(decision, excess);
    }
  }
}
