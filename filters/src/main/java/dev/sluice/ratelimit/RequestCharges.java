package dev.sluice.ratelimit;

import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.ratelimit.RateLimitHeaders.PolicyStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * What a route's RateLimit filters have charged one request. The charges are settled, and the
 * headers written, when the response is committed.
 */
final class RequestCharges {
  private static final String ATTRIBUTE = RequestCharges.class.getName();

  private enum State {
    /** No filter has admitted the request, so nothing waits for the commit. */
    UNCHARGED,
    /** The headers will describe every limit that was charged. */
    CHARGED,
    /** The charges are refunded, and the headers describe the limits that refused. */
    REFUSED
  }

  private final List<Charge> charges = new ArrayList<>(1);

  private final ServerHttpResponse response;
  private final RateLimitHeaders headers;
  private State state = State.UNCHARGED;
  private List<PolicyStatus> violated = List.of();

  private RequestCharges(ServerHttpResponse response, RateLimitHeaders headers) {
    this.response = response;
    this.headers = headers;
  }

  static RequestCharges of(ServerWebExchange exchange, RateLimitHeaders headers) {
    RequestCharges known = exchange.getAttribute(ATTRIBUTE);
    if (known != null) {
      return known;
    }
    RequestCharges created = new RequestCharges(exchange.getResponse(), headers);
    exchange.getAttributes().put(ATTRIBUTE, created);
    return created;
  }

  @SuppressWarnings("ReferenceEquality") // Two filters may have equal settings.
  @Nullable Charge madeBy(RateLimitSettings filter) {
    for (Charge charge : charges) {
      if (charge.settings == filter) {
        return charge;
      }
    }
    return null;
  }

  /** Whether an earlier filter has charged this key. */
  boolean includes(KeyId key) {
    for (Charge charge : charges) {
      if (charge.keyId.equals(key)) {
        return true;
      }
    }
    return false;
  }

  synchronized void add(Charge charge) {
    charges.add(charge);
    if (state == State.UNCHARGED) {
      state = State.CHARGED;
      response.beforeCommit(this::onCommit);
    }
  }

  /** Refunds the earlier charges, and returns the limits that refused. */
  List<PolicyStatus> refuse(Charge refusal) {
    violated = policies();
    refusal.decision.limits().forEach(status -> addPolicy(refusal, status, violated));
    violated.removeIf(policy -> !policy.status().exceeded());
    refundAll();
    if (state == State.UNCHARGED) {
      headers.write(violated, response.getHeaders()); // The refusal follows at once.
    }
    state = State.REFUSED;
    return violated;
  }

  /** A request whose client hangs up during the wait costs nothing. A later hang-up is charged. */
  <T> Mono<T> refundingOnHangUp(Mono<T> wait) {
    AtomicBoolean waiting = new AtomicBoolean(true);
    return wait.doOnNext(over -> waiting.set(false))
        .doOnCancel(
            () -> {
              if (waiting.getAndSet(false)) {
                refundAll();
              }
            });
  }

  /** A hang-up calls this from its own thread. */
  synchronized void refundAll() {
    charges.forEach(Charge::refund);
    charges.clear();
  }

  private Mono<Void> onCommit() {
    charges.forEach(charge -> charge.onCommit(response));
    headers.write(state == State.REFUSED ? violated : policies(), response.getHeaders());
    return Mono.empty();
  }

  private List<PolicyStatus> policies() {
    List<PolicyStatus> policies = new ArrayList<>(2);
    for (Charge charge : charges) {
      if (!charge.settings.shadow()) {
        charge
            .decision
            .limits()
            .forEach(each -> addPolicy(charge, charge.afterSettlement(each), policies));
      }
    }
    return policies;
  }

  /**
   * {@code per_min}, or {@code org_per_min} with a label. The second of a name ends in {@code _2}.
   */
  private static void addPolicy(Charge charge, LimitStatus status, List<PolicyStatus> policies) {
    String label = charge.settings.label();
    String stem = (label == null ? "per_" : label + "_per_") + status.limit().period();
    String name = stem;
    for (int n = 2; isTaken(name, policies); n++) {
      name = stem + "_" + n;
    }
    policies.add(new PolicyStatus(name, status));
  }

  private static boolean isTaken(String name, List<PolicyStatus> policies) {
    for (PolicyStatus each : policies) {
      if (each.name().equals(name)) {
        return true;
      }
    }
    return false;
  }
}
