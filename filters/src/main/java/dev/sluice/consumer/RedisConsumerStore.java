package dev.sluice.consumer;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.MemoryUse;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Mono;

/**
 * Consumers in Redis; {@code replace.lua} has the layout. The keys share a slot, so one script
 * changes a record, its keys' owners, the index and the log together, and no crash can separate
 * them. Their master gets no load from requests with known keys, which gateways serve from memory.
 */
final class RedisConsumerStore implements ConsumerStore {
  private static final String PREFIX = "{consumers}:";

  private final ScriptExecutor redis;
  private final Script find;
  private final Script list;
  private final Script replace;
  private final Script changes;
  private final String records;
  private final String owners;
  private final String index;
  private final String log;
  private final String disabled;

  RedisConsumerStore(ScriptExecutor redis) {
    this.redis = redis;
    this.find = redis.prepare("consumer/find");
    this.list = redis.prepare("consumer/list");
    this.replace = redis.prepare("consumer/replace");
    this.changes = redis.prepare("consumer/changes");
    this.records = redis.key(PREFIX + "records");
    this.owners = redis.key(PREFIX + "owners");
    this.index = redis.key(PREFIX + "index");
    this.log = redis.key(PREFIX + "log");
    this.disabled = redis.key(PREFIX + "disabled");
  }

  @Override
  public Mono<Reading> findById(String id) {
    return find("id", id);
  }

  @Override
  public Mono<Reading> findByKey(String sha256) {
    return find("key", sha256);
  }

  private Mono<Reading> find(String by, String value) {
    return redis
        .run(find, List.of(records, owners, log), List.of(by, value))
        .map(reply -> new Reading(reply.number(), millis(reply), row(reply)));
  }

  @Override
  public Mono<Page> list(String first, int count) {
    return redis
        .run(
            list, List.of(records, index), List.of(first, count), Durability.NONE.withLongTimeout())
        .map(reply -> new Page(millis(reply), reply.each(RedisConsumerStore::row)));
  }

  @Override
  public Mono<Outcome> replace(Write write) {
    if (write.grows() && !redis.hasMemoryFor(records, MemoryUse.RECORDS)) {
      return Mono.error(MemoryUse.RECORDS.exhausted());
    }
    Row before = write.before();
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                redis.channel(),
                before.id(),
                before.json(),
                write.json(),
                write.disabled() ? 1 : 0,
                write.addedKeys().size()));
    arguments.addAll(write.addedKeys());
    arguments.addAll(write.removedKeys());
    return redis
        .run(replace, List.of(records, owners, index, log, disabled), arguments, Durability.DURABLE)
        .map(
            reply ->
                switch ((int) reply.number()) {
                  case 1 -> Outcome.WRITTEN;
                  case 0 -> Outcome.RECORD_CHANGED;
                  default -> Outcome.KEY_TAKEN;
                });
  }

  @Override
  public Mono<Changes> changesAfter(long position, int count) {
    return redis
        .run(changes, List.of(records, log, disabled), List.of(position, count, MAX_DISABLED_IDS))
        .map(
            reply ->
                new Changes(
                    reply.number(),
                    millis(reply),
                    reply.flag(),
                    reply.flag(),
                    reply.number(),
                    reply.list().each(Reply::text),
                    reply.each(RedisConsumerStore::row)));
  }

  @Override
  public void listen(Runnable listener) {
    redis.onSignal("changed", PREFIX, key -> listener.run());
    redis.onReconnect(listener);
  }

  private static long millis(Reply reply) {
    return reply.number() / Time.MILLISECOND;
  }

  private static Row row(Reply reply) {
    return new Row(reply.text(), reply.text());
  }
}
