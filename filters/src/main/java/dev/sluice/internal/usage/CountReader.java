package dev.sluice.internal.usage;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.internal.StoredCounts;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Reads a key's counts for its own user, who may poll.
 *
 * <p>An exact read recalls the key's leases, so reads are rationed by a token bucket: ten at once,
 * then one a second. Beyond that the last read is repeated, which is then under a second old.
 */
public final class CountReader {
  static final int BURST = 10;
  static final long INTERVAL_MICROS = Time.SECOND;

  private static final int MAX_KEYS = 10_000;

  /** Time for gateways to return the leases that a first inspection has recalled. */
  private static final Duration RECALL_WAIT = Duration.ofMillis(150);

  private record Counts(String id, List<Limit> limits) {}

  /** The last read, and when the bucket is full again. */
  private record Read(Mono<Inspection> result, long fullAtMicros) {}

  private final Cache<Counts, Read> reads = Caches.newBuilder().maximumSize(MAX_KEYS).build();
  private final StoredCounts store;
  private final Time time;

  public CountReader(StoredCounts store, Time time) {
    this.store = store;
    this.time = time;
  }

  public Mono<Inspection> read(String id, List<Limit> limits) {
    return requireNonNull(reads.asMap().compute(new Counts(id, limits), this::next)).result;
  }

  private Read next(Counts counts, @Nullable Read last) {
    long now = time.micros();
    if (last != null && last.fullAtMicros - now > (BURST - 1) * INTERVAL_MICROS) {
      return last;
    }
    return new Read(
        Mono.defer(() -> readExactly(counts.id, counts.limits)).cache(),
        (last == null ? now : Math.max(now, last.fullAtMicros)) + INTERVAL_MICROS);
  }

  /** Reads without a ration, after the key's leases have had time to come back. */
  public Mono<Inspection> readExactly(String id, List<Limit> limits) {
    return store
        .inspect(id, limits)
        .flatMap(
            first ->
                first.hasLeases()
                    ? Mono.defer(() -> store.inspect(id, limits))
                        .delaySubscription(RECALL_WAIT, time.scheduler())
                    : Mono.just(first));
  }
}
