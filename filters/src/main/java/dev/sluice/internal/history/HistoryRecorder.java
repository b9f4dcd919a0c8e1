package dev.sluice.internal.history;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisLifecycle;
import dev.sluice.internal.history.HistoryStore.Report;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Adds this gateway's traffic to the history.
 *
 * <p>Samples end at every fifth second of the wall clock, so none spans two minutes. An idle
 * gateway reports once a minute, which tells no traffic from no data. A report is sent unchanged
 * until the store confirms it, and later samples wait behind it, summed by minute.
 */
final class HistoryRecorder extends RedisLifecycle {
  static final long MINUTE_MICROS = 60 * Time.SECOND;
  private static final long SAMPLE_MICROS = 5 * Time.SECOND;
  private static final int MAX_WAITING_MINUTES = 180;

  private final HistoryStore store;
  private final Supplier<Map<String, Traffic>> takeByRoute;
  private final Time time;

  // Guarded by this.
  private final NavigableMap<Long, Map<String, Traffic>> waiting = new TreeMap<>();
  private @Nullable Report unconfirmed;
  private long sequence;
  private long lastSampledMinute;

  /** {@code takeByRoute} gives the traffic since its last call. */
  HistoryRecorder(HistoryStore store, Supplier<Map<String, Traffic>> takeByRoute, Time time) {
    this.store = store;
    this.takeByRoute = takeByRoute;
    this.time = time;
  }

  private void scheduleSample() {
    long now = time.epochMicros();
    time.after(
        SAMPLE_MICROS - now % SAMPLE_MICROS,
        () -> {
          if (isRunning()) {
            sample(now / MINUTE_MICROS);
            scheduleSample();
            flush().subscribe();
          }
        });
  }

  private synchronized void sample(long minute) {
    Map<String, Traffic> byRoute = takeByRoute.get();
    if (!byRoute.isEmpty() || minute != lastSampledMinute) {
      Map<String, Traffic> sums = waiting.computeIfAbsent(minute, same -> new HashMap<>());
      byRoute.forEach((route, traffic) -> sums.merge(route, traffic, Traffic::plus));
    }
    lastSampledMinute = minute;
    if (waiting.size() > MAX_WAITING_MINUTES) {
      waiting.pollFirstEntry();
    }
  }

  /** Two flushes may overlap: they then send the same report, which counts once. */
  private Mono<Void> flush() {
    return Mono.fromSupplier(this::nextReport)
        .flatMap(
            report -> store.add(report).doOnSuccess(done -> confirm(report)).thenReturn(report))
        .repeatWhen(sent -> sent.takeWhile(reports -> reports > 0))
        .onErrorComplete(StoreUnavailableException.class)
        .then();
  }

  private synchronized @Nullable Report nextReport() {
    if (unconfirmed == null && !waiting.isEmpty()) {
      Map.Entry<Long, Map<String, Traffic>> oldest = waiting.pollFirstEntry();
      Map<String, Traffic> byRoute = oldest.getValue();
      unconfirmed =
          new Report(
              ++sequence,
              oldest.getKey(),
              byRoute.values().stream().reduce(Traffic.NONE, Traffic::plus),
              byRoute.entrySet().stream()
                  .sorted(Map.Entry.comparingByValue(Traffic.BUSIEST_FIRST))
                  .limit(HistoryStore.MAX_ROUTES)
                  .toList());
    }
    return unconfirmed;
  }

  private synchronized void confirm(Report report) {
    if (report.sequence() == sequence) {
      unconfirmed = null;
    }
  }

  @Override
  protected void started() {
    scheduleSample();
  }

  @Override
  protected void stopped() {
    sample(time.epochMicros() / MINUTE_MICROS);
    flush().take(Duration.ofSeconds(1)).block();
  }
}
