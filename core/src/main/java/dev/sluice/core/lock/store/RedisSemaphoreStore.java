package dev.sluice.core.lock.store;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import dev.sluice.core.lock.internal.LockStore;
import dev.sluice.core.lock.internal.PermitRequest;
import java.util.List;
import java.util.function.Consumer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Permits in Redis: a sorted set of owners for each semaphore. Locks are spread over a fixed number
 * of shards, whose locks share a slot and a record of the last fencing token and of who holds them.
 */
public final class RedisSemaphoreStore implements LockStore {
  private static final int SHARDS = 256;

  /** What the permits stand for. */
  public enum Kind {
    /** Fenced, and guarded against eviction, restarts and failover. */
    LOCK("l:"),
    /** A concurrency slot, where an occasional extra holder is acceptable. */
    SLOT("s:");

    private final String prefix;

    Kind(String prefix) {
      this.prefix = prefix;
    }
  }

  private final ScriptExecutor redis;
  private final Kind kind;
  private final Script acquire;
  private final Script renew;
  private final Script release;
  private final Script heldLocks;
  private final Script revoke;

  public RedisSemaphoreStore(ScriptExecutor redis, Kind kind) {
    this.redis = redis;
    this.kind = kind;
    this.acquire = redis.prepare("lock/acquire");
    this.renew = redis.prepare("lock/renew");
    this.release = redis.prepare("lock/release");
    this.heldLocks = redis.prepare("lock/list");
    this.revoke = redis.prepare("lock/revoke");
  }

  @Override
  public Mono<AcquireResult> acquire(PermitRequest request, String owner) {
    List<?> arguments =
        List.of(
            owner,
            leaseMillis(request),
            request.permits(),
            request.waitMicros(),
            kind == Kind.LOCK ? request.subject().encode() : "");
    Durability durability =
        kind == Kind.LOCK
            ? Durability.DURABLE.withQuarantineMicros(request.leaseConfig().leaseMicros())
            : Durability.NONE.withDeadline();
    return redis
        .run(acquire, keysOf(request.id()), arguments, durability)
        .map(Reply::number)
        .map(token -> token > 0 ? new Granted(token) : new Busy(-token * Time.MILLISECOND));
  }

  @Override
  public Mono<Boolean> renew(PermitRequest request, String owner) {
    Durability durability = kind == Kind.LOCK ? Durability.DURABLE : Durability.NONE;
    return redis
        .run(renew, keysOf(request.id()), List.of(owner, leaseMillis(request)), durability)
        .map(Reply::flag);
  }

  /** Renews, and ensures that every later token from this server is greater than this one. */
  Mono<Boolean> confirmToken(PermitRequest request, String owner, long token) {
    return redis
        .run(
            renew,
            keysOf(request.id()),
            List.of(owner, leaseMillis(request), token, request.subject().encode()),
            Durability.DURABLE)
        .map(Reply::flag);
  }

  @Override
  public Mono<Boolean> release(PermitRequest request, String owner) {
    return redis
        .run(release, keysOf(request.id()), List.of(owner, redis.channel()))
        .map(Reply::flag);
  }

  /** Releases without signalling waiters. */
  Mono<Boolean> releaseSilently(PermitRequest request, String owner) {
    return redis.run(release, keysOf(request.id()), List.of(owner)).map(Reply::flag);
  }

  @Override
  public Flux<HeldLock> heldLocks() {
    return Flux.range(0, SHARDS)
        .flatMap(
            shard -> redis.run(heldLocks, List.of(redis.key("f:{" + shard + "}")), List.of()), 32)
        .flatMapIterable(
            reply ->
                reply.each(
                    row ->
                        new HeldLock(
                            Subject.decode(row.text()),
                            row.number(),
                            row.number() * Time.MILLISECOND,
                            row.number() * Time.MILLISECOND)));
  }

  @Override
  public Mono<Revocation> revoke(String id, long fencingToken) {
    return redis
        .run(
            revoke,
            keysOf(id),
            List.of(redis.channel(), fencingToken),
            Durability.NONE.withDeadline())
        .map(
            reply ->
                switch ((int) reply.number()) {
                  case 1 -> Revocation.RELEASED;
                  case 0 -> Revocation.NOT_HELD;
                  default -> Revocation.OTHER_GRANT;
                });
  }

  @Override
  public void onAvailable(Consumer<String> listener) {
    redis.onSignal("free", kind.prefix, name -> listener.accept(idIn(name)));
    onExpired(listener);
  }

  /** The listener gets the ids of expired semaphores, if Redis sends keyspace notifications. */
  public void onExpired(Consumer<String> listener) {
    redis.onSignal(ScriptExecutor.EXPIRED, kind.prefix, name -> listener.accept(idIn(name)));
  }

  private static String idIn(String name) {
    return name.substring(name.indexOf('}') + 1);
  }

  /** The semaphore, and for a lock its shard. */
  private List<String> keysOf(String id) {
    if (kind == Kind.SLOT) {
      return List.of(redis.key(kind.prefix + id));
    }
    String shard = "{" + Math.floorMod(id.hashCode(), SHARDS) + "}";
    return List.of(redis.key(kind.prefix + shard + id), redis.key("f:" + shard));
  }

  private static long leaseMillis(PermitRequest request) {
    return request.leaseConfig().leaseMicros() / Time.MILLISECOND;
  }
}
