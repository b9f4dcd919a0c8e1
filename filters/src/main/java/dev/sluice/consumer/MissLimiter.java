package dev.sluice.consumer;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;

/**
 * Keeps made-up keys from loading the store. An address with 50 look-ups in a second that found
 * nothing gets none for the next second.
 */
final class MissLimiter {
  static final int MAX_MISSES_PER_SECOND = 50;

  private static final int MAX_ADDRESSES = 10_000;

  private record Window(long endMicros, int misses) {}

  private final Cache<String, Window> windows =
      Caches.newBuilder().maximumSize(MAX_ADDRESSES).build();
  private final Time time;

  MissLimiter(Time time) {
    this.time = time;
  }

  boolean isBlocked(String address) {
    Window window = windows.getIfPresent(address);
    return window != null
        && window.misses >= MAX_MISSES_PER_SECOND
        && time.micros() < window.endMicros;
  }

  void countMiss(String address) {
    long now = time.micros();
    windows
        .asMap()
        .compute(
            address,
            (same, window) -> {
              if (window == null || now >= window.endMicros) {
                return new Window(now + Time.SECOND, 1);
              }
              int misses = window.misses + 1;
              return new Window(
                  misses == MAX_MISSES_PER_SECOND ? now + Time.SECOND : window.endMicros, misses);
            });
  }
}
