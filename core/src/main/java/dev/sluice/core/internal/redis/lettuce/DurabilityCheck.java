package dev.sluice.core.internal.redis.lettuce;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.MemoryUse;
import dev.sluice.core.internal.redis.ServerArgument;
import dev.sluice.core.internal.redis.connection.NodeConnections;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Decides from a server's latest INFO whether it can give the {@link Durability} that a script
 * needs, and whether it has memory for a {@link MemoryUse}.
 */
final class DurabilityCheck {
  private static final String REFUSED =
      ", so locks, idempotency keys, codes, jobs, consumers and usage are refused. ";
  private static final String NO_INFO =
      "Redis refuses INFO, which tells whether it may lose data" + REFUSED + "Allow that command.";
  private static final String MAY_EVICT =
      "Redis may evict keys (maxmemory-policy %s)"
          + REFUSED
          + "Use noeviction, or set sluice.redis.allow-eviction.";
  private static final String NO_WAIT =
      "Redis has replicas but refuses WAIT"
          + REFUSED
          + "Allow that command, or set sluice.redis.wait-for-replica: false.";
  private static final String NOT_PERSISTENT =
      "Redis has no append-only file, so writes do not persist: a restart loses jobs and"
          + " idempotency records. Set appendonly yes.";

  /**
   * The latest findings.
   *
   * @param refusal why the server takes no durable call
   * @param restartSeen whether this instance has known an earlier run of it
   * @param sentBytes the count of {@link #sending} when INFO was requested
   */
  private record Findings(
      @Nullable ServerInfo info, @Nullable String refusal, boolean restartSeen, long sentBytes) {}

  final Limitations limitations;
  private final CoreProperties.RedisSettings settings;
  private final Time time;
  private final AtomicLong sentBytes = new AtomicLong();
  private volatile Findings findings = new Findings(null, NO_INFO, false, 0);

  DurabilityCheck(Limitations limitations, CoreProperties.RedisSettings settings, Time time) {
    this.limitations = limitations;
    this.settings = settings;
    this.time = time;
  }

  /** Reads the clock and INFO. If the ACL denies INFO, the server can still serve rate limits. */
  Mono<Void> refresh(NodeConnections connections) {
    return connections.commands().readClock().then(Mono.defer(() -> readInfo(connections)));
  }

  private Mono<Void> readInfo(NodeConnections connections) {
    long sentBefore = sentBytes.get();
    return connections
        .commands()
        .send(CommandType.INFO, ServerInfo.SECTIONS)
        .map(reply -> ServerInfo.parse(reply.text(), time.micros()))
        .flatMap(
            info ->
                (waitsForReplica(info) ? connections.replicated().supportsWait() : Mono.just(true))
                    .doOnNext(canWait -> update(info, canWait, sentBefore)))
        .doOnError(RedisCommandExecutionException.class, denied -> infoDenied())
        .onErrorComplete(RedisCommandExecutionException.class)
        .then();
  }

  private void infoDenied() {
    if (findings.info == null) {
      limitations.update(List.of(NO_INFO), List.of());
    }
  }

  private synchronized void update(ServerInfo latest, boolean canWait, long sentBefore) {
    ServerInfo known = findings.info;
    ServerInfo info = latest;
    boolean restartSeen = findings.restartSeen;
    if (known != null && latest.run().continues(known.run())) {
      info = latest.withRun(latest.run().narrowedBy(known.run()));
    } else if (known != null) {
      restartSeen = true;
    }
    List<String> stops = new ArrayList<>();
    if (info.mayEvict() && !settings.allowEviction()) {
      stops.add(MAY_EVICT.formatted(info.policy()));
    }
    if (!canWait) {
      stops.add(NO_WAIT);
    }
    findings = new Findings(info, stops.isEmpty() ? null : stops.get(0), restartSeen, sentBefore);
    for (MemoryUse use : MemoryUse.values()) {
      if (!use.fits(info.usedMemory(), info.maxMemory())) {
        stops.add(use.stopped());
      }
    }
    limitations.update(stops, info.appendOnly() ? List.of() : List.of(NOT_PERSISTENT));
  }

  Optional<ServerInfo> serverInfo() {
    return Optional.ofNullable(findings.info);
  }

  /** Counts a payload as used memory until the next INFO, so that a burst cannot pass a limit. */
  void sending(int bytes) {
    sentBytes.addAndGet(bytes);
  }

  boolean hasMemoryFor(MemoryUse use) {
    Findings latest = findings;
    ServerInfo info = latest.info;
    if (info == null
        || use.fits(info.usedMemory() + sentBytes.get() - latest.sentBytes, info.maxMemory())) {
      return true;
    }
    if (use != MemoryUse.CACHE) { // A response that is not cached is still served.
      limitations.refusedARequest(use.stopped());
    }
    return false;
  }

  /** See {@link ServerArgument#RESTARTED_AT_MILLIS}. */
  long restartedAtMillis() {
    ServerInfo info = findings.info;
    return info == null || info.appendOnly() ? 0 : info.run().startedAtEpochMillis();
  }

  /**
   * How long leases from before the server's start may still be valid. A server with an append-only
   * file is trusted to have them, unless this instance has seen it restart.
   */
  long quarantineLeftMicros(long leaseMicros) {
    Findings latest = findings;
    ServerInfo info = latest.info;
    return info == null || (info.appendOnly() && !latest.restartSeen)
        ? 0
        : Math.max(0, info.run().startedAtMicros() + leaseMicros - time.micros());
  }

  /**
   * Whether a replica must confirm the write.
   *
   * @throws StoreUnavailableException if the server cannot give this durability
   */
  boolean requiresReplica(Durability durability) {
    Findings latest = findings;
    if (durability.durable() && latest.refusal != null) {
      limitations.refusedARequest(latest.refusal);
      throw StoreUnavailableException.rejected(latest.refusal);
    }
    long leftMicros =
        durability.quarantineMicros() > 0 ? quarantineLeftMicros(durability.quarantineMicros()) : 0;
    if (leftMicros > 0) {
      throw StoreUnavailableException.rejectedFor(
          Duration.of(leftMicros, ChronoUnit.MICROS),
          "Redis has restarted, and earlier leases must run out first. Try again.");
    }
    return durability.durable() && latest.info != null && waitsForReplica(latest.info);
  }

  private boolean waitsForReplica(ServerInfo info) {
    return settings.waitForReplica() && info.replicas() > 0;
  }
}
