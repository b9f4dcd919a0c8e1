package dev.sluice.consumer;

import dev.sluice.core.StoreUnavailableException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** Runs one look-up for all who ask for the same thing at once, and a bounded number in all. */
final class SharedLookups<T> {
  static final int MAX_IN_FLIGHT = 4_096;

  private final Map<String, Mono<T>> inFlight = new ConcurrentHashMap<>();

  /** A look-up runs to its end, even if everybody who waits for it cancels. */
  Mono<T> run(String name, Supplier<Mono<T>> lookup) {
    return Mono.defer(
        () -> {
          if (inFlight.size() >= MAX_IN_FLIGHT && !inFlight.containsKey(name)) {
            return Mono.error(
                StoreUnavailableException.rejected("Too many look-ups wait for it. Try again."));
          }
          return inFlight.computeIfAbsent(
              name, same -> Mono.defer(lookup).doOnTerminate(() -> inFlight.remove(name)).cache());
        });
  }
}
