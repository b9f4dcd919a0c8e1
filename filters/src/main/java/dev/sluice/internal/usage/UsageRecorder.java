package dev.sluice.internal.usage;

import dev.sluice.core.internal.config.Time;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Records what verified users use, in this process. */
public final class UsageRecorder {
  private final List<UsageBuffer> shards;
  private final Time time;

  UsageRecorder(Time time, long capacityBytes) {
    this.time = time;
    this.shards =
        IntStream.range(0, RowId.SHARDS)
            .mapToObj(shard -> new UsageBuffer(shard, capacityBytes / RowId.SHARDS))
            .toList();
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
    return shards.get(RowId.shardOf(row.user())).add(row, day, counts, correction);
  }
}
