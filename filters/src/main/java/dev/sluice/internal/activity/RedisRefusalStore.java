package dev.sluice.internal.activity;

import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.redis.MemoryUse;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/** Last refusals in Redis: a sorted set and a hash for each pool. See put-refusals.lua. */
final class RedisRefusalStore implements RefusalStore {
  private final ScriptExecutor redis;
  private final Script put;

  RedisRefusalStore(ScriptExecutor redis) {
    this.redis = redis;
    this.put = redis.prepare("activity/put-refusals");
  }

  @Override
  public Mono<Void> put(Pool pool, Map<String, Refusal> byId) {
    if (!redis.hasMemoryFor(keyOf("n:", pool), MemoryUse.JOBS)) {
      return Mono
          .empty(); // A flood of refusals must not take the memory that records and locks need.
    }
    List<Object> arguments = new ArrayList<>(List.of(CAPACITY, RETENTION.toMillis()));
    byId.forEach(
        (id, refusal) ->
            Collections.addAll(
                arguments,
                id,
                refusal.time().toEpochMilli(),
                JsonMapper.shared().writeValueAsString(refusal)));
    return redis.run(put, List.of(keyOf("b:", pool), keyOf("n:", pool)), arguments).then();
  }

  @Override
  public Mono<Map<String, Refusal>> get(Pool pool, List<String> ids) {
    String key = keyOf("n:", pool);
    return redis
        .command(key, template -> template.<String, String>opsForHash().multiGet(key, ids))
        .map(
            values -> {
              Map<String, Refusal> found = new HashMap<>();
              for (int i = 0; i < ids.size(); i++) {
                if (values.get(i) != null) {
                  found.put(
                      ids.get(i), JsonMapper.shared().readValue(values.get(i), Refusal.class));
                }
              }
              return found;
            });
  }

  private String keyOf(String kind, Pool pool) {
    return redis.key(kind + "{top}last-" + Values.word(pool));
  }
}
