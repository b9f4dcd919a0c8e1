package dev.sluice.internal.usage;

import dev.sluice.core.internal.lease.OwnerIds;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import reactor.core.publisher.Mono;

/** Usage in Redis: a hash and its index for each month and shard. See add-batch.lua. */
final class RedisUsageStore implements UsageStore {
  /**
   * A batch that arrives late does no harm, so it needs no deadline. Reads ask for the same, so
   * that a Redis which takes no batches says so, and does not give empty months to invoice from.
   */
  private static final Durability DURABLE = Durability.DURABLE.withoutDeadline();

  private final String processId = OwnerIds.next();
  private final ScriptExecutor redis;
  private final Script addBatch;
  private final Script readRows;

  RedisUsageStore(ScriptExecutor redis) {
    this.redis = redis;
    this.addBatch = redis.prepare("usage/add-batch");
    this.readRows = redis.prepare("usage/read-rows");
  }

  @Override
  public Mono<Void> add(Batch batch) {
    List<Object> arguments = new ArrayList<>();
    Collections.addAll(
        arguments, processId, batch.sequence(), UsageStore.expiryOf(batch.month()).toEpochMilli());
    for (Batch.Change change : batch.changes()) {
      arguments.add(change.row().encode());
      arguments.add(DailyCounts.of(change.day().getDayOfMonth(), change.counts()).text());
    }
    return redis.run(addBatch, keysOf(batch.month(), batch.shard()), arguments, DURABLE).then();
  }

  @Override
  public Mono<List<StoredRow>> read(YearMonth month, int shard, RowId after, int limit) {
    return redis
        .run(readRows, keysOf(month, shard), List.of(after.encode(), limit), DURABLE)
        .map(RedisUsageStore::rowsOf);
  }

  private static List<StoredRow> rowsOf(Reply reply) {
    reply.number();
    Reply fields = reply.list();
    Reply values = reply.list();
    return fields.each(
        field ->
            new StoredRow(
                RowId.decode(field.text()).orElseThrow(), new DailyCounts(values.text())));
  }

  private List<String> keysOf(YearMonth month, int shard) {
    String rows = redis.key("u:{" + shard + "}" + month);
    return List.of(rows, rows + ":index");
  }
}
