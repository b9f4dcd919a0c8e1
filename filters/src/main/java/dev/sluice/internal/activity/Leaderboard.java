package dev.sluice.internal.activity;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.RedisLifecycle;
import dev.sluice.internal.key.Key;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Counts each key's requests, and flushes the busiest to the store in batches.
 *
 * <p>A request only adds to a counter of the open batch. Batches end at every even second of the
 * wall clock, so none spans two hours. Each flush sends the largest pending counts, keeps the next
 * largest for a later flush, and drops the rest.
 */
final class Leaderboard extends RedisLifecycle {
  private static final long BATCH_MICROS = 2 * Time.SECOND;

  /** Lets a request that read the batch just before it ended finish counting. */
  private static final long GRACE_MICROS = 100 * Time.MILLISECOND;

  private static final int MAX_KEYS = 10_000;
  private static final int MAX_KEYS_PER_FLUSH = 1_000;
  private static final int MAX_KEYS_PER_CALL = 100;
  private static final int SHOWN = 100;
  private static final int WEEKS_SEARCHED = 5;

  private record Counters(Subject subject, LongAdder requests, LongAdder refused) {}

  private record HourlyKey(Instant hour, String id) {}

  private final LeaderboardStore store;
  private final Time time;
  private final Map<HourlyKey, Usage> pending = new HashMap<>(); // guarded by this
  private volatile Map<String, Counters> batch = new ConcurrentHashMap<>();

  Leaderboard(LeaderboardStore store, Time time) {
    this.store = store;
    this.time = time;
  }

  /** {@code id} is the key's in the scope {@code name}. */
  void count(String name, Key key, String id, int requests, boolean refused) {
    count(id, () -> key.subjectIn(name, id), requests, refused);
  }

  /** {@code subject} is asked only for a key that is new to the batch. */
  void count(String id, Supplier<Subject> subject, int requests, boolean refused) {
    Map<String, Counters> open = batch;
    Counters counters = open.get(id);
    if (counters == null) {
      if (open.size() >= MAX_KEYS) {
        return;
      }
      counters =
          open.computeIfAbsent(
              id, same -> new Counters(subject.get(), new LongAdder(), new LongAdder()));
    }
    counters.requests.add(requests);
    if (refused) {
      counters.refused.increment();
    }
  }

  /** The subject as the board shows it, if it is among the top consumers. */
  Mono<Subject> find(String id) {
    return Flux.just(LeaderboardPeriod.values())
        .concatMap(period -> top(period.nameAt(time.wallClock().instant())))
        .map(Usage::subject)
        .filter(subject -> subject.id().equals(id))
        .next();
  }

  /**
   * Whether the key is on the board of one of the last weeks, or this gateway has just counted it.
   */
  Mono<Boolean> hasCounted(Subject subject) {
    if (batch.containsKey(subject.stateId())) {
      return Mono.just(true);
    }
    Instant now = time.wallClock().instant();
    return Flux.range(0, WEEKS_SEARCHED)
        .map(weeks -> LeaderboardPeriod.WEEK.nameAt(now.minus(Duration.ofDays(7L * weeks))))
        .concatWithValues(LeaderboardPeriod.DAY.nameAt(now), LeaderboardPeriod.HOUR.nameAt(now))
        .filterWhen(period -> store.contains(period, subject))
        .hasElements();
  }

  Flux<Usage> top(String period) {
    return store.top(period, 3 * SHOWN).sort(Usage.BUSIEST_FIRST).take(SHOWN);
  }

  private void scheduleFlush() {
    Instant hour = time.wallClock().instant().truncatedTo(ChronoUnit.HOURS);
    time.after(
        BATCH_MICROS - Math.floorMod(time.epochMicros(), BATCH_MICROS),
        () -> {
          if (isRunning()) {
            Map<String, Counters> ended = batch;
            batch = new ConcurrentHashMap<>();
            time.after(
                GRACE_MICROS,
                () -> {
                  flush(hour, ended).subscribe();
                  scheduleFlush();
                });
          }
        });
  }

  private Mono<Void> flush(Instant hour, Map<String, Counters> ended) {
    addPending(
        hour,
        ended.values().stream()
            .map(
                counters ->
                    new Usage(counters.subject, counters.requests.sum(), counters.refused.sum()))
            .toList());
    return Flux.fromIterable(takeBusiest().entrySet())
        .concatMap(
            due ->
                Flux.fromIterable(due.getValue())
                    .buffer(MAX_KEYS_PER_CALL)
                    .concatMap(chunk -> send(due.getKey(), chunk)))
        .then();
  }

  private Mono<Void> send(Instant hour, List<Usage> chunk) {
    return store
        .add(hour, chunk)
        .doOnError(
            StoreUnavailableException.class,
            failure -> addPending(hour, failure.mayHaveRun() ? List.of() : chunk))
        .onErrorComplete(StoreUnavailableException.class);
  }

  private synchronized void addPending(Instant hour, List<Usage> usages) {
    usages.forEach(
        usage -> pending.merge(new HourlyKey(hour, usage.subject().id()), usage, Usage::plus));
  }

  private synchronized Map<Instant, List<Usage>> takeBusiest() {
    List<Map.Entry<HourlyKey, Usage>> ranked =
        pending.entrySet().stream()
            .map(Map.Entry::copyOf)
            .sorted(Map.Entry.comparingByValue(Usage.BUSIEST_FIRST))
            .toList();
    Stream.concat(ranked.stream().limit(MAX_KEYS_PER_FLUSH), ranked.stream().skip(MAX_KEYS))
        .forEach(entry -> pending.remove(entry.getKey()));
    return ranked.stream()
        .limit(MAX_KEYS_PER_FLUSH)
        .collect(
            Collectors.groupingBy(
                entry -> entry.getKey().hour,
                Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
  }

  @Override
  protected void started() {
    scheduleFlush();
  }

  @Override
  protected void stopped() {
    Map<String, Counters> last = batch;
    batch = new ConcurrentHashMap<>();
    flush(time.wallClock().instant().truncatedTo(ChronoUnit.HOURS), last)
        .take(Duration.ofSeconds(1))
        .block();
  }
}
