package dev.sluice.ratelimit;

import dev.sluice.config.Values;
import dev.sluice.ratelimit.LimitStore.Signal;
import dev.sluice.redis.Redis;
import dev.sluice.redis.Reply;
import dev.sluice.redis.Script;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntSupplier;
import reactor.core.publisher.Mono;

/** Counts in Redis: one string for each key, changed only by take.lua. */
final class RedisLimitStore implements LimitStore {
  private static final String KIND = "r:";
  private static final List<Answer.Elsewhere> ELSEWHERE = List.of(Answer.Elsewhere.values());

  private final Redis redis;
  private final Script take;
  private final IntSupplier gateways;

  RedisLimitStore(Redis redis) {
    this(redis, redis.prepare("ratelimit/take"));
  }

  RedisLimitStore(Redis redis, Script take) {
    this.redis = redis;
    this.take = take;
    this.gateways = redis.joinFleet();
  }

  @Override
  public Mono<Answer> call(Call call) {
    Call.Report report = call.report();
    List<Limit> limits = call.account().limits();
    List<Object> arguments = new ArrayList<>(9 + 4 * limits.size() + call.costs().size());
    Collections.addAll(
        arguments, redis.channel(), call.leaseId(), call.wanted(), call.patience(), call.refund());
    Collections.addAll(
        arguments, report.leaseId(), report.unspent(), report.spentSince(), limits.size());
    for (Limit limit : limits) {
      Collections.addAll(
          arguments, limit.tag(), limit.count(), limit.period().micros(), limit.burst());
    }
    arguments.addAll(call.costs());
    return redis
        .run(take, List.of(redis.key(KIND + call.account().id())), arguments)
        .map(RedisLimitStore::answer);
  }

  private static Answer answer(Reply reply) {
    int admitted = (int) reply.number();
    long leased = reply.number();
    Answer.Elsewhere elsewhere = ELSEWHERE.get((int) reply.number());
    List<Standing> standings = new ArrayList<>(2);
    while (reply.hasMore()) {
      standings.add(new Standing(reply.number(), reply.number()));
    }
    return new Answer(admitted, leased, elsewhere, standings);
  }

  @Override
  public void listen(BiConsumer<Signal, String> listener) {
    for (Signal signal : Signal.values()) {
      redis.onSignal(Values.word(signal), KIND, id -> listener.accept(signal, id));
    }
  }

  @Override
  public int gateways() {
    return gateways.getAsInt();
  }
}
