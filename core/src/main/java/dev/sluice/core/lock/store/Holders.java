package dev.sluice.core.lock.store;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The owners of one semaphore's permits, by the end of their leases. It is not thread-safe. */
final class Holders {
  private record Holder(String owner, long leaseEndMicros) {}

  private static final Comparator<Holder> BY_LEASE_END =
      Comparator.comparingLong(Holder::leaseEndMicros).thenComparing(Holder::owner);

  private final Map<String, Holder> byOwner = new HashMap<>(2);
  private final NavigableSet<Holder> sorted = new TreeSet<>(BY_LEASE_END);

  int count() {
    return byOwner.size();
  }

  long firstLeaseEndMicros() {
    return sorted.first().leaseEndMicros;
  }

  long lastLeaseEndMicros() {
    return sorted.last().leaseEndMicros;
  }

  void put(String owner, long leaseEndMicros) {
    remove(owner);
    Holder holder = new Holder(owner, leaseEndMicros);
    byOwner.put(owner, holder);
    sorted.add(holder);
  }

  /** Returns whether the owner held a permit. */
  boolean remove(String owner) {
    Holder holder = byOwner.remove(owner);
    return holder != null && sorted.remove(holder);
  }

  void removeEndedBy(long micros) {
    while (count() > 0 && firstLeaseEndMicros() <= micros) {
      remove(sorted.first().owner);
    }
  }
}
