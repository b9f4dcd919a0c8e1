package dev.sluice.internal.upstream;

import dev.sluice.core.ratelimit.Limit;
import dev.sluice.internal.transport.ResponseTap;
import dev.sluice.internal.transport.UpstreamRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Reads what one request has used from the upstream's responses. {@link Metering} drives it. Behind
 * a {@code Retry} there are several attempts: their amounts add up, and the last says whether the
 * sum is final.
 */
public abstract class Meter {
  /** Reads one attempt's response. */
  public interface Reader extends ResponseTap {
    /** Is asked after the end. */
    Reading reading();
  }

  private final Reading ifNeverSent;
  private final List<Supplier<Reading>> attempts = new ArrayList<>(1);
  private final Sinks.One<Reading> result = Sinks.one();

  protected Meter(Reading ifNeverSent) {
    this.ifNeverSent = ifNeverSent;
  }

  /** Gives its value once no attempt is running and none can follow. */
  public final Mono<Reading> reading() {
    return result.asMono();
  }

  /** The request to send in place of this one. It may throw a {@code RefusalException}. */
  protected UpstreamRequest prepare(ServerWebExchange exchange, UpstreamRequest request) {
    return request;
  }

  protected abstract Reader newReader();

  /** The response's head is on its way to the client, and the request will not be sent again. */
  protected void onCommit() {}

  /**
   * A filter sends a copy of the request on its own account. No meter follows it unless it says so.
   */
  protected void onCopy(Metering ofCopy) {}

  final void addAttempt(Supplier<Reading> attempt) {
    attempts.add(attempt);
  }

  final void finish() {
    Reading sum = ifNeverSent;
    for (Supplier<Reading> attempt : attempts) {
      Reading next = attempt.get();
      sum = new Reading(Math.min(sum.amount() + next.amount(), Limit.MAX_TOKENS), next.isFinal());
    }
    result.tryEmitValue(sum);
  }
}
