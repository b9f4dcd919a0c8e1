package dev.sluice.internal.activity;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Mono;

/** Last refusals in this process. */
final class MemoryRefusalStore implements RefusalStore {
  /** Each in the order in which it was written. */
  private final Map<Pool, Map<String, Refusal>> pools = new EnumMap<>(Pool.class);

  @Override
  public Mono<Void> put(Pool pool, Map<String, Refusal> byId) {
    return Mono.fromRunnable(
        () ->
            byId.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.comparing(Refusal::time)))
                .forEach(entry -> put(pool, entry.getKey(), entry.getValue())));
  }

  private synchronized void put(Pool pool, String id, Refusal refusal) {
    Map<String, Refusal> kept = pools.computeIfAbsent(pool, same -> new LinkedHashMap<>());
    Refusal earlier = kept.get(id);
    if (earlier == null || refusal.time().isAfter(earlier.time())) {
      kept.remove(id);
      kept.put(id, refusal);
    }
    if (kept.size() > CAPACITY) {
      kept.remove(kept.keySet().iterator().next());
    }
  }

  @Override
  public Mono<Map<String, Refusal>> get(Pool pool, List<String> ids) {
    return Mono.fromSupplier(() -> find(pool, ids));
  }

  private synchronized Map<String, Refusal> find(Pool pool, List<String> ids) {
    Map<String, Refusal> found = new LinkedHashMap<>();
    for (String id : ids) {
      Refusal refusal = pools.getOrDefault(pool, Map.of()).get(id);
      if (refusal != null) {
        found.put(id, refusal);
      }
    }
    return found;
  }
}
