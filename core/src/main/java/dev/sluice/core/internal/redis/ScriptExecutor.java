package dev.sluice.core.internal.redis;

import dev.sluice.core.StoreUnavailableException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import reactor.core.publisher.Mono;

/**
 * Access to one Redis deployment: a server, a Sentinel group or a cluster.
 *
 * <p>A script runs at most once. It answers, or fails with {@link StoreUnavailableException}, which
 * says whether it may have run. A call times out when its server has been silent for {@code
 * sluice.redis.timeout}; pauses of this process do not count. {@link Durability} gives a call more
 * time, and a deadline after which its script cannot start.
 *
 * <p>A script notifies other instances with a signal: a message on {@link #channel} made of an
 * event name, a space and the key. Signals are hints, and are lost while a connection is down.
 */
public interface ScriptExecutor {
  /** The event for a key that has expired, if Redis sends keyspace notifications. */
  String EXPIRED = "expired";

  /** Reads a script from the class path, and preloads it on every server that connects later. */
  Script prepare(String name);

  /** Adds the prefix and format version. User input enters {@code name} only as a digest. */
  String key(String name);

  /** Runs a script on the master of its keys, which must share a slot. */
  Mono<Reply> run(Script script, List<String> keys, List<?> arguments, Durability durability);

  default Mono<Reply> run(Script script, List<String> keys, List<?> arguments) {
    return run(script, keys, arguments, Durability.NONE);
  }

  /**
   * Sends one plain command to the master of a key, through Spring Data Redis. It may take two
   * seconds to time out, so it is not for the request path.
   */
  <T> Mono<T> command(String key, Function<ReactiveStringRedisTemplate, Mono<T>> command);

  /** Deletes the keys that match a glob, given without the prefix. It scans every master. */
  Mono<Void> deleteMatching(String glob);

  /** Whether the key's master is below the share of its maxmemory at which this use stops. */
  boolean hasMemoryFor(String key, MemoryUse use);

  /** The pub/sub channel for signals. */
  String channel();

  /** Listens for an event on keys with a prefix. It gets the rest of the key, on an event loop. */
  void onSignal(String event, String keyPrefix, Consumer<String> listener);

  /** The listener runs when signals may have been lost: after a reconnect or a slot migration. */
  void onReconnect(Runnable listener);

  /** Starts this instance's heartbeat. The result gives the number of instances last seen alive. */
  Fleet joinFleet();
}
