package dev.sluice.core.internal.store;

import com.github.benmanes.caffeine.cache.Caffeine;

/** Caches for the request path. */
public final class Caches {
  private Caches() {}

  /**
   * Its upkeep runs on the calling thread. By default Caffeine would wake a pool thread after every
   * few reads, which costs more than the upkeep.
   */
  public static Caffeine<Object, Object> newBuilder() {
    return Caffeine.newBuilder().executor(Runnable::run);
  }
}
