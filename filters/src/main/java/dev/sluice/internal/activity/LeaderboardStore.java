package dev.sluice.internal.activity;

import dev.sluice.core.internal.key.Subject;
import java.time.Instant;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The busiest keys of each period, in bounded space.
 *
 * <p>This is the Space-Saving algorithm (Metwally et al., 2005). On a full board, a new key
 * replaces the lowest one and inherits its score. So a steady consumer rises however small its
 * batches are, and a key with more than {@code total / CAPACITY} requests is never missing. The
 * count that is reported is {@code score - inherited}.
 */
interface LeaderboardStore {
  int CAPACITY = 2_000;

  /** Adds to each of the periods that contain the instant. */
  Mono<Void> add(Instant instant, List<Usage> batch);

  Mono<Boolean> contains(String period, Subject subject);

  /** The keys with the highest scores, in any order. */
  Flux<Usage> top(String period, int limit);
}
