package dev.sluice.redis;

import dev.sluice.store.StoreUnavailable;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/**
 * A lane whose writes count only once a replica has them. WAIT holds up its whole connection and
 * covers all that was sent on it before, so this lane has a connection of its own, and scripts that
 * were sent close together share one WAIT.
 */
final class ReplicatedLane extends Lane {
  private final long waitMillis;
  private long waitsSent;
  private CompletableFuture<List<Object>> lastWait = new CompletableFuture<>();

  /** A WAIT gets half the timeout, so that the scripts behind it can still answer in time. */
  ReplicatedLane(StatefulRedisConnection<byte[], byte[]> connection, Duration timeout) {
    super(connection);
    this.waitMillis = Math.max(1, timeout.toMillis() / 2);
  }

  @Override
  Mono<Reply> evaluate(CommandType type, List<?> words) {
    return Mono.defer(() -> dispatchAndConfirm(type, words));
  }

  private synchronized Mono<Reply> dispatchAndConfirm(CommandType type, List<?> words) {
    long waitsBefore = waitsSent;
    CompletableFuture<List<Object>> sent = dispatch(type, words);
    return Futures.await(() -> sent)
        .flatMap(
            items ->
                new Reply(items).number() > 0
                    ? confirm(waitsBefore).thenReturn(items)
                    : Mono.just(items))
        .map(Reply::new);
  }

  private synchronized Mono<Void> confirm(long waitsBefore) {
    if (waitsSent == waitsBefore) {
      waitsSent++;
      lastWait = dispatch(CommandType.WAIT, List.of(1, waitMillis));
    }
    CompletableFuture<List<Object>> covering = lastWait;
    return Futures.await(() -> covering)
        .filter(replicas -> new Reply(replicas).number() > 0)
        .switchIfEmpty(
            Mono.error(() -> new StoreUnavailable("no replica of Redis confirmed a write in time")))
        .then();
  }
}
