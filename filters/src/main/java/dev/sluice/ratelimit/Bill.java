package dev.sluice.ratelimit;

import dev.sluice.ratelimit.Decision.Reading;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** What the RateLimit filters of a route have charged one request, and the headers that say so. */
final class Bill {
  private static final String ATTRIBUTE = Bill.class.getName();

  /** One filter's charge. */
  record Charge(Account account, long cost, Decision decision) {}

  /** A reading under its policy name, which is unique within the response. */
  record Line(String policy, Reading reading) {}

  private final List<Charge> charges = new ArrayList<>(1);
  private final List<Line> lines = new ArrayList<>(2);

  private Bill() {}

  /** The request's bill. Its headers are written when the response is, over the upstream's. */
  static Bill of(ServerWebExchange exchange, RateLimitHeaders headers) {
    Bill known = exchange.getAttribute(ATTRIBUTE);
    if (known != null) {
      return known;
    }
    Bill bill = new Bill();
    exchange.getAttributes().put(ATTRIBUTE, bill);
    ServerHttpResponse response = exchange.getResponse();
    response.beforeCommit(
        () -> {
          headers.write(bill.lines, response.getHeaders());
          return Mono.empty();
        });
    return bill;
  }

  /** True on a second attempt behind Retry. */
  boolean covers(Account account) {
    for (Charge charge : charges) {
      if (charge.account().equals(account)) {
        return true;
      }
    }
    return false;
  }

  void add(Charge charge) {
    charges.add(charge);
    list(charge.decision());
  }

  /** Cancels the earlier charges, and leaves only the lines of the limits that refused. */
  List<Line> refuse(Decision refusal, Consumer<Charge> refund) {
    cancel(refund);
    list(refusal);
    lines.removeIf(line -> !line.reading().refuses());
    return lines;
  }

  /** Cancels the charges of a request that a RateLimit could not decide. */
  void abandon(Consumer<Charge> refund) {
    cancel(refund);
    lines.clear();
  }

  private void cancel(Consumer<Charge> refund) {
    charges.forEach(refund);
    charges.clear();
  }

  private void list(Decision decision) {
    for (Reading reading : decision.readings()) {
      String stem = "per_" + reading.limit().period();
      String policy = stem;
      for (int n = 2; isListed(policy); n++) {
        policy = stem + "_" + n;
      }
      lines.add(new Line(policy, reading));
    }
  }

  private boolean isListed(String policy) {
    for (Line line : lines) {
      if (line.policy().equals(policy)) {
        return true;
      }
    }
    return false;
  }
}
