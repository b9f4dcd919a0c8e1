package dev.sluice.internal.usage;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.async.IntervalGate;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.RedisLifecycle;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.commons.text.StringEscapeUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * Sums usage in this process, and flushes it to the store.
 *
 * <p>Each shard is flushed by itself, 2 to 3 s after the first addition since its last flush. So
 * the calls are spread over time, and a master that is down holds up only its own shards. A batch
 * is sent until the store confirms it, and the store applies it once.
 */
final class UsageWriter extends RedisLifecycle {
  private static final Logger log = LoggerFactory.getLogger(UsageWriter.class);

  private static final long MIN_FLUSH_DELAY_MICROS = 2 * Time.SECOND;
  private static final long FLUSH_SPREAD_MICROS = Time.SECOND;
  private static final long RETRY_DELAY_MICROS = Time.SECOND;
  private static final Duration RETRY_DELAY_AT_STOP = Duration.ofMillis(200);
  private static final long LOG_INTERVAL_MICROS = 60 * Time.SECOND;

  private final UsageStore store;
  private final Time time;
  private final Duration stopTimeout;
  private final List<Shard> shards;
  private final Counter dropped;
  private final Counter failedFlushes;
  private final IntervalGate dropLog = new IntervalGate(LOG_INTERVAL_MICROS);
  private final IntervalGate failureLog = new IntervalGate(LOG_INTERVAL_MICROS);

  UsageWriter(
      UsageStore store,
      long capacityBytes,
      Duration stopTimeout,
      MeterRegistry registry,
      Time time) {
    this.store = store;
    this.time = time;
    this.stopTimeout = stopTimeout;
    this.shards =
        IntStream.range(0, RowId.SHARDS)
            .mapToObj(number -> new Shard(number, capacityBytes / RowId.SHARDS))
            .toList();
    this.dropped = registry.counter("sluice.usage.dropped");
    this.failedFlushes = registry.counter("sluice.usage.flush.failures");
    Gauge.builder("sluice.usage.pending", this, UsageWriter::pending).register(registry);
  }

  /** Returns false if it was dropped for lack of memory. See {@link UsageBuffer#add}. */
  boolean add(RowId row, LocalDate day, Counts counts, boolean correction) {
    Shard shard = shards.get(RowId.shardOf(row.user()));
    if (shard.buffer.add(row, day, counts, correction)) {
      shard.scheduleFlush();
      return true;
    }
    dropped.increment();
    if (dropLog.tryPass(time.micros())) {
      OffLoop.run(
          () ->
              log.error(
                  "Usage is being lost: the memory for what the store has not yet taken is full."
                      + " sluice_usage_dropped_total counts the requests."));
    }
    return false;
  }

  private int pending() {
    return shards.stream().mapToInt(shard -> shard.buffer.size()).sum();
  }

  /** The server has drained, and Redis is still connected. */
  @Override
  protected void stopped() {
    Retry untilTimeout = Retry.fixedDelay(Long.MAX_VALUE, RETRY_DELAY_AT_STOP);
    Flux.fromIterable(shards)
        .flatMap(shard -> Mono.defer(shard::sendAll).retryWhen(untilTimeout))
        .take(stopTimeout)
        .blockLast();
    int left = pending();
    if (left > 0) {
      log.error("The store did not take all usage before the stop. The {} rows follow.", left);
      shards.forEach(shard -> shard.buffer.forEach(UsageWriter::logLoss));
    }
  }

  private static void logLoss(Batch.Change change, boolean mayBeStored) {
    log.error(
        "{}: day={} user=\"{}\" name=\"{}\" requests={} cost={} refused={}",
        mayBeStored ? "Usage possibly lost" : "Usage lost",
        change.day(),
        StringEscapeUtils.escapeJava(change.row().user()),
        StringEscapeUtils.escapeJava(change.row().name()),
        change.counts().requests(),
        change.counts().cost(),
        change.counts().refused());
  }

  private final class Shard {
    final UsageBuffer buffer;
    private final long flushDelayMicros;

    /** Whether a flush is scheduled or in progress. */
    private final AtomicBoolean flushing = new AtomicBoolean();

    Shard(int number, long capacityBytes) {
      this.buffer = new UsageBuffer(number, capacityBytes);
      this.flushDelayMicros = MIN_FLUSH_DELAY_MICROS + FLUSH_SPREAD_MICROS * number / RowId.SHARDS;
    }

    void scheduleFlush() {
      if (!flushing.get() && flushing.compareAndSet(false, true)) {
        time.after(flushDelayMicros, this::flush);
      }
    }

    private void flush() {
      if (isRunning()) {
        sendAll().subscribe(null, this::retryFlush, this::flushed);
      } else {
        flushing.set(false);
      }
    }

    private void flushed() {
      flushing.set(false);
      if (buffer.size() > 0) {
        scheduleFlush();
      }
    }

    private void retryFlush(Throwable failure) {
      time.after(RETRY_DELAY_MICROS, this::flush);
      failedFlushes.increment();
      if (failureLog.tryPass(time.micros())) {
        OffLoop.run(
            () ->
                log.warn(
                    "Usage is kept in memory until the store takes it: {}", failure.getMessage()));
      }
    }

    /** Sends what the buffer holds now, one batch after the other. */
    Mono<Void> sendAll() {
      AtomicInteger left = new AtomicInteger(buffer.size());
      return Mono.defer(() -> sendNext(left)).repeat(() -> left.get() > 0).then();
    }

    private Mono<Void> sendNext(AtomicInteger left) {
      Batch batch = buffer.nextBatch();
      if (batch == null) {
        left.set(0);
        return Mono.empty();
      }
      left.addAndGet(-batch.changes().size());
      return store
          .add(batch)
          .doOnSuccess(stored -> buffer.confirm(batch))
          .doOnError(
              failure ->
                  failure instanceof StoreUnavailableException outage && !outage.mayHaveRun(),
              failure -> buffer.notWritten(batch));
    }
  }
}
