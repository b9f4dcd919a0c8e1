package dev.sluice.core.ratelimit.store;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The latest writes of overrides that this process has heard of. Each names the version that it
 * replaced, so they form a chain, and a write that was missed leaves a gap in it.
 */
final class RecentWrites {
  private record Write(String previousVersion, String id) {}

  private final Map<String, Write> byVersion = new LinkedHashMap<>();
  private final int capacity;

  RecentWrites(int capacity) {
    this.capacity = capacity;
  }

  synchronized void add(String previousVersion, String version, String id) {
    byVersion.put(version, new Write(previousVersion, id));
    if (byVersion.size() > capacity) {
      byVersion.remove(byVersion.keySet().iterator().next());
    }
  }

  /** The ids that were written from one version to another, unless the chain has a gap. */
  synchronized Optional<List<String>> idsBetween(String earlierVersion, String laterVersion) {
    List<String> ids = new ArrayList<>();
    String version = laterVersion;
    while (!version.equals(earlierVersion)) {
      Write write = byVersion.get(version);
      if (write == null || ids.size() == capacity) {
        return Optional.empty();
      }
      ids.add(write.id);
      version = write.previousVersion;
    }
    return Optional.of(ids);
  }
}
