package dev.sluice.consumer;

import dev.sluice.consumer.ConsumerStore.Changes;
import dev.sluice.consumer.ConsumerStore.Row;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The consumers that were disabled last, whether or not this gateway has served them. A JWT needs
 * no store to be verified, so without these an outage would let a disabled user in.
 */
final class DisabledIds {
  private final Set<String> oldestFirst = new LinkedHashSet<>();

  synchronized boolean contains(String id) {
    return oldestFirst.contains(id);
  }

  synchronized void apply(Changes changes) {
    if (!changes.continuous()) {
      oldestFirst.clear();
      oldestFirst.addAll(changes.disabledIds());
    }
    for (Row row : changes.rows()) {
      Consumer consumer = row.consumer();
      oldestFirst.remove(row.id());
      if (consumer != null && consumer.disabled()) {
        oldestFirst.add(row.id());
      }
    }
    while (oldestFirst.size() > ConsumerStore.MAX_DISABLED_IDS) {
      oldestFirst.remove(oldestFirst.iterator().next());
    }
  }
}
