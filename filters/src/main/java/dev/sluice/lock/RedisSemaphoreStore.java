package dev.sluice.lock;

import dev.sluice.config.Time;
import dev.sluice.redis.Care;
import dev.sluice.redis.Redis;
import dev.sluice.redis.Reply;
import dev.sluice.redis.Script;
import java.util.List;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/**
 * Permits in Redis: a sorted set of owners for each semaphore. Locks are spread over a fixed number
 * of shards, whose locks share a slot and a record of the last fencing token.
 */
final class RedisSemaphoreStore implements SemaphoreStore {
  private static final int SHARDS = 256;

  /** What the permits stand for. */
  enum Kind {
    /** Fenced, and guarded against eviction, restarts and failover. */
    LOCK("l:"),
    /** A concurrency slot, for which an occasional one too many does no harm. */
    SLOT("s:");

    private final String prefix;

    Kind(String prefix) {
      this.prefix = prefix;
    }
  }

  private final Redis redis;
  private final Kind kind;
  private final Script acquire;
  private final Script renew;
  private final Script release;

  RedisSemaphoreStore(Redis redis, Kind kind) {
    this.redis = redis;
    this.kind = kind;
    this.acquire = redis.prepare("lock/acquire");
    this.renew = redis.prepare("lock/renew");
    this.release = redis.prepare("lock/release");
  }

  @Override
  public Mono<Attempt> acquire(Claim claim, String owner) {
    List<?> arguments = List.of(owner, leaseMillis(claim), claim.permits(), claim.patience());
    Mono<Reply> reply =
        kind == Kind.LOCK
            ? redis.run(
                acquire,
                withShard(claim),
                arguments,
                Care.LASTING.afterRestartWait(claim.terms().lease()))
            : redis.run(acquire, alone(claim), arguments);
    return reply
        .map(Reply::number)
        .map(token -> token > 0 ? new Granted(token) : new Busy(-token * Time.MILLISECOND));
  }

  @Override
  public Mono<Boolean> renew(Claim claim, String owner) {
    Care care = kind == Kind.LOCK ? Care.LASTING : Care.NONE;
    return redis
        .run(renew, alone(claim), List.of(owner, leaseMillis(claim)), care)
        .map(Reply::flag);
  }

  /** Renews, and sees to it that every later token from this server is greater than this one. */
  Mono<Boolean> confirm(Claim claim, String owner, long token) {
    return redis
        .run(renew, withShard(claim), List.of(owner, leaseMillis(claim), token), Care.LASTING)
        .map(Reply::flag);
  }

  @Override
  public Mono<Boolean> release(Claim claim, String owner) {
    return redis.run(release, alone(claim), List.of(owner, redis.channel())).map(Reply::flag);
  }

  /** Releases without waking anybody. */
  Mono<Boolean> withdraw(Claim claim, String owner) {
    return redis.run(release, alone(claim), List.of(owner)).map(Reply::flag);
  }

  @Override
  public void listen(Consumer<String> listener) {
    redis.onSignal("free", kind.prefix, name -> listener.accept(idIn(name)));
    onLapse(listener);
  }

  /** Hears of permits that ran out, where Redis sends keyspace notifications. */
  void onLapse(Consumer<String> listener) {
    redis.onSignal(Redis.EXPIRED, kind.prefix, name -> listener.accept(idIn(name)));
  }

  private static String idIn(String name) {
    return name.substring(name.indexOf('}') + 1);
  }

  private List<String> alone(Claim claim) {
    return List.of(
        redis.key(kind.prefix + (kind == Kind.LOCK ? shardOf(claim.id()) : "") + claim.id()));
  }

  private List<String> withShard(Claim claim) {
    return List.of(alone(claim).get(0), redis.key("f:" + shardOf(claim.id())));
  }

  private static String shardOf(String id) {
    return "{" + Math.floorMod(id.hashCode(), SHARDS) + "}";
  }

  private static long leaseMillis(Claim claim) {
    return claim.terms().lease() / Time.MILLISECOND;
  }
}
