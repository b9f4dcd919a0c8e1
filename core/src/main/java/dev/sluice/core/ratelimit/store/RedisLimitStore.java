package dev.sluice.core.ratelimit.store;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.Period;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import dev.sluice.core.ratelimit.store.StoreRequest.Ban;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseRequest;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseReturn;
import dev.sluice.core.ratelimit.store.StoreRequest.OutageCharge;
import dev.sluice.core.ratelimit.store.StoreRequest.Refund;
import dev.sluice.core.ratelimit.store.StoreRequest.ReturnLease;
import dev.sluice.core.ratelimit.store.StoreResult.LimitState;
import dev.sluice.core.ratelimit.store.StoreResult.OtherLeases;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Counts in Redis: one string for each key, and a log for each sliding window. See acquire.lua. */
public final class RedisLimitStore implements LimitStore {
  private static final String KEY_PREFIX = "r:";
  private static final List<OtherLeases> OTHER_LEASES_BY_CODE = List.of(OtherLeases.values());
  private static final Durability IN_TIME = Durability.NONE.withDeadline();

  private final ScriptExecutor redis;
  private final Script acquire;
  private final Script inspect;
  private final Script reset;
  private final IntSupplier instances;
  private final Time time;

  public RedisLimitStore(ScriptExecutor redis, Time time) {
    this(redis, redis::prepare, time);
  }

  /** {@code loadWithClock} loads the scripts that read Redis's clock. */
  RedisLimitStore(ScriptExecutor redis, Function<String, Script> loadWithClock, Time time) {
    this.redis = redis;
    this.acquire = loadWithClock.apply("ratelimit/acquire");
    this.inspect = loadWithClock.apply("ratelimit/inspect");
    this.reset = redis.prepare("ratelimit/reset");
    this.instances = redis.joinFleet();
    this.time = time;
  }

  @Override
  public Mono<StoreResult> execute(StoreRequest request) {
    List<Long> costs = request instanceof Acquire waiting ? waiting.costs() : List.of();
    ByteBuffer packedCosts = ByteBuffer.allocate(Double.BYTES * costs.size());
    costs.forEach(cost -> packedCosts.putDouble(cost.doubleValue()));

    FirstToken first = FirstToken.of(request);
    List<Object> arguments = new ArrayList<>(4 + request.key().limits().size());
    arguments.add(redis.channel());
    arguments.add(pack(request));
    arguments.add(packedCosts.array());
    arguments.add(first == null ? 0 : first.ttlMillis());
    request.key().limits().forEach(limit -> arguments.add(pack(limit)));
    // Nobody decides in the place of a lease's return or a ban, so they are of use even when late.
    boolean mayRunLate = request instanceof ReturnLease || request instanceof Ban;
    return redis
        .run(acquire, redisKeys(request.key()), arguments, mayRunLate ? Durability.NONE : IN_TIME)
        .flatMap(reply -> reply.hasMore() ? Mono.just(result(reply, first)) : execute(request));
  }

  @Override
  public Mono<Inspection> inspect(String id, List<Limit> limits) {
    List<?> arguments =
        Stream.concat(Stream.of(redis.channel()), limits.stream().map(this::pack)).toList();
    return redis
        .run(inspect, redisKeys(new BucketKey(id, limits)), arguments)
        .filter(Reply::hasMore)
        .map(
            reply ->
                new Inspection(
                    reply.number(),
                    reply.each(
                        row -> new Inspection.Balance(row.number(), row.number(), row.number()))))
        .switchIfEmpty(Mono.defer(() -> trimLogs(id, limits).then(inspect(id, limits))));
  }

  private Mono<StoreResult> trimLogs(String id, List<Limit> limits) {
    List<Limit> sliding =
        limits.stream().filter(limit -> limit.algorithm() == Algorithm.SLIDING_WINDOW).toList();
    return execute(new ReturnLease(new BucketKey(id, sliding), LeaseReturn.NONE));
  }

  @Override
  public Mono<Void> reset(String id) {
    return redis
        .run(reset, List.of(redis.key(KEY_PREFIX + id)), List.of(redis.channel()), IN_TIME)
        .then();
  }

  /** A log has the state's key as its hash tag, and so is in the same slot. */
  private List<String> redisKeys(BucketKey key) {
    String state = redis.key(KEY_PREFIX + key.id());
    List<String> keys = new ArrayList<>(1);
    keys.add(state);
    for (Limit limit : key.limits()) {
      if (limit.algorithm() == Algorithm.SLIDING_WINDOW) {
        keys.add(redis.key("w:{" + state + "}" + tag(limit)));
      }
    }
    return keys;
  }

  /** Identifies a bucket within a key by its period and algorithm. It is stored. */
  @SuppressWarnings("EnumOrdinal")
  private static long tag(Limit limit) {
    Period period = limit.period();
    return period.multiple() * 32L + period.unit().ordinal() * 4L + limit.algorithm().ordinal();
  }

  /** One script serves every request type, and skips the parts that are zero. */
  private static byte[] pack(StoreRequest request) {
    LeaseRequest wanted = LeaseRequest.NONE;
    LeaseReturn returned = LeaseReturn.NONE;
    OutageCharge charge = OutageCharge.NONE;
    if (request instanceof Acquire acquire) {
      charge = acquire.charge();
      wanted = acquire.lease();
      returned = acquire.previousLease();
    } else if (request instanceof ReturnLease returnLease) {
      returned = returnLease.lease();
    }
    Refund refund = request instanceof Refund given ? given : null;
    byte[] common =
        doubles(
            wanted.leaseId(),
            wanted.tokens(),
            wanted.recallTimeoutMicros(),
            wanted.processes(),
            wanted.mayBeExclusive() ? 1 : 0,
            wanted.longLived() ? 1 : 0,
            returned.leaseId(),
            returned.unspent(),
            refund == null ? 0 : refund.tokens(),
            refund == null ? 0 : refund.maxAgeMicros(),
            refund == null ? 0 : refund.minAgeMicros(),
            request instanceof Ban ban ? ban.durationMicros() : 0,
            charge.id(),
            charge.confirmed(),
            charge.total());
    int limits = request.key().limits().size();
    ByteBuffer packed = ByteBuffer.allocate(common.length + 3 * Double.BYTES * limits).put(common);
    for (int i = 0; i < limits; i++) {
      packed.putDouble(returned.isNone() ? 0 : returned.refillAgesMicros().get(i).doubleValue());
      packed.putDouble(returned.isNone() ? 0 : returned.firstHalfAgesMicros().get(i).doubleValue());
      packed.putDouble(charge.isNone() ? 0 : charge.stillUsed().get(i).doubleValue());
    }
    return packed.array();
  }

  private byte[] pack(Limit limit) {
    Period period = limit.period();
    if (limit.algorithm() != Algorithm.FIXED_WINDOW || !period.followsCalendar()) {
      return doubles(tag(limit), limit.count(), period.micros(), limit.burst());
    }
    long now = time.epochMicros();
    return doubles(
        tag(limit),
        limit.count(),
        period.micros(),
        limit.burst(),
        period.windowStartMicros(now, -1, limit.zone()),
        period.windowStartMicros(now, 0, limit.zone()),
        period.windowStartMicros(now, 1, limit.zone()),
        period.windowStartMicros(now, 2, limit.zone()));
  }

  /** Lua's numbers, which it unpacks much faster than it parses text. */
  private static byte[] doubles(long... numbers) {
    ByteBuffer packed = ByteBuffer.allocate(Double.BYTES * numbers.length);
    for (long number : numbers) {
      packed.putDouble((double) number);
    }
    return packed.array();
  }

  private static StoreResult result(Reply reply, @Nullable FirstToken first) {
    ByteBuffer packed = ByteBuffer.wrap(reply.bytes());
    if (first != null && !packed.hasRemaining()) {
      return first.result();
    }
    int admitted = (int) packed.getDouble();
    long leased = (long) packed.getDouble();
    OtherLeases otherLeases = OTHER_LEASES_BY_CODE.get((int) packed.getDouble());
    long bannedForMicros = (long) packed.getDouble();
    LimitState[] limits = new LimitState[packed.remaining() / (3 * Double.BYTES)];
    for (int i = 0; i < limits.length; i++) {
      limits[i] =
          new LimitState(
              (long) packed.getDouble(), (long) packed.getDouble(), (long) packed.getDouble());
    }
    return new StoreResult(admitted, leased, otherLeases, bannedForMicros, List.of(limits));
  }

  @Override
  public boolean isShared() {
    return true;
  }

  @Override
  public void listen(BiConsumer<Signal, String> listener) {
    redis.onSignal("recall", KEY_PREFIX, id -> listener.accept(Signal.RECALL, id));
    redis.onSignal("back", KEY_PREFIX, id -> listener.accept(Signal.TOKENS_RETURNED, id));
  }

  @Override
  public int instances() {
    return instances.getAsInt();
  }
}
