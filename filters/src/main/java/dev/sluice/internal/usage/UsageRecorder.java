package dev.sluice.internal.usage;

import dev.sluice.core.internal.config.Time;
import java.time.LocalDate;
import java.util.concurrent.TimeUnit;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Gives each request of a verified user its {@link RequestUsage}. */
public final class UsageRecorder {
  private final UsageWriter writer;
  private final Time time;

  UsageRecorder(UsageWriter writer, Time time) {
    this.writer = writer;
    this.time = time;
  }

  /** Runs the rest of the chain for a verified user, with a {@link RequestUsage}. */
  public Mono<Void> track(
      ServerWebExchange exchange, GatewayFilterChain chain, String user, String routeId) {
    RequestUsage earlier = RequestUsage.of(exchange);
    RequestUsage usage = earlier == null ? new RequestUsage(this, user, routeId) : earlier;
    usage.attachTo(exchange);
    return chain
        .filter(exchange)
        .doOnError(usage::failed)
        .doFinally(signal -> usage.ended(exchange, signal));
  }

  LocalDate today() {
    return LocalDate.ofEpochDay(TimeUnit.MILLISECONDS.toDays(time.wallClock().millis()));
  }

  boolean add(RowId row, LocalDate day, Counts counts, boolean correction) {
    return writer.add(row, day, counts, correction);
  }
}
