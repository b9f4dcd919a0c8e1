package dev.sluice.internal.activity;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.store.MemoryTable;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The leaderboard in this process. */
final class MemoryLeaderboardStore implements LeaderboardStore {
  private static final long BYTES_PER_ENTRY = 500;

  private final MemoryTable<Board> boards;
  private final Time time;

  private record Entry(Usage usage, long inherited) {
    long score() {
      return usage.requests() + inherited;
    }
  }

  private static final class Board implements MemoryTable.Expiring {
    final Map<Subject, Entry> entries = new HashMap<>();
    final NavigableSet<Entry> ranking =
        new TreeSet<>(
            Comparator.comparingLong(Entry::score)
                .thenComparing(entry -> entry.usage.subject().encode()));
    long expiresAt = Long.MIN_VALUE;

    void add(Usage usage) {
      Entry existing = entries.get(usage.subject());
      Entry replaced = existing == null && entries.size() >= CAPACITY ? ranking.first() : existing;
      if (replaced != null) {
        ranking.remove(replaced);
        entries.remove(replaced.usage.subject());
      }
      Entry updated =
          existing == null
              ? new Entry(usage, replaced == null ? 0 : replaced.score())
              : new Entry(existing.usage.plus(usage), existing.inherited);
      ranking.add(updated);
      entries.put(usage.subject(), updated);
    }

    @Override
    public long expiresAt() {
      return expiresAt;
    }

    @Override
    public long extraBytes() {
      return entries.size() * BYTES_PER_ENTRY;
    }
  }

  MemoryLeaderboardStore(Time time) {
    this.boards = new MemoryTable<>(time, Board::new);
    this.time = time;
  }

  @Override
  public Mono<Void> add(Instant instant, List<Usage> batch) {
    return Flux.just(LeaderboardPeriod.values())
        .map(
            period ->
                boards.update(
                    period.nameAt(instant),
                    board -> {
                      batch.forEach(board::add);
                      board.expiresAt = time.epochMicros() + Time.micros(period.retention);
                      return board;
                    }))
        // A full table may have taken some periods, which must not get the batch twice.
        .onErrorComplete(StoreUnavailableException.class)
        .then();
  }

  @Override
  public Mono<Boolean> contains(String period, Subject subject) {
    return Mono.fromSupplier(
        () -> boards.update(period, board -> board.entries.containsKey(subject)));
  }

  @Override
  public Flux<Usage> top(String period, int limit) {
    return Flux.defer(
        () ->
            Flux.fromIterable(
                boards.update(
                    period,
                    board ->
                        board.ranking.descendingSet().stream()
                            .limit(limit)
                            .map(Entry::usage)
                            .toList())));
  }
}
