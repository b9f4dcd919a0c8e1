package dev.sluice.internal.usage;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** What every store does, and what {@link UsageReader} makes of it. */
abstract class UsageStoreContract {
  private static final AtomicInteger TESTS = new AtomicInteger();

  /** Each test has a month of its own. */
  final YearMonth month = YearMonth.now(ZoneOffset.UTC).plusMonths(TESTS.incrementAndGet());

  private long sequence;

  abstract UsageStore store();

  Batch.Change change(String user, String name, int day, long requests, long cost, long refused) {
    return new Batch.Change(
        new RowId(user, name), month.atDay(day), new Counts(requests, cost, refused));
  }

  /** The changes must be of one shard. */
  Batch batch(Batch.Change... changes) {
    return new Batch(RowId.shardOf(changes[0].row().user()), ++sequence, month, List.of(changes));
  }

  void add(Batch.Change... changes) {
    store().add(batch(changes)).block();
  }

  List<UsageRow> read(@Nullable Integer day, @Nullable String user, RowId after, long limit) {
    return new UsageReader(store())
        .rows(new UsagePeriod(month, day), user, after, limit)
        .toStream()
        .toList();
  }

  List<Counts> totals(@Nullable Integer day, String user) {
    return read(day, user, UsageReader.START, 100).stream().map(UsageRow::total).toList();
  }

  private void addUsers(List<String> users) {
    users.stream()
        .map(user -> change(user, "api", 1, 1, 1, 0))
        .collect(groupingBy(change -> RowId.shardOf(change.row().user())))
        .forEach((shard, changes) -> add(changes.toArray(Batch.Change[]::new)));
  }

  @Test
  void aMonthIsTheSumOfItsDays() {
    add(change("ann", "api", 21, 1, 10, 0), change("ann", "api", 2, 2, 20, 1));
    add(change("ann", "api", 1, 21, 2, 0), change("ann", "llm", 2, 1, 4096, 0));
    add(change("ann", "api", 2, 3, 30, 1), change("ann", "llm", 2, 0, -4000, 0));

    assertThat(totals(null, "ann")).containsExactly(new Counts(27, 62, 2), new Counts(1, 96, 0));
    assertThat(totals(2, "ann")).containsExactly(new Counts(5, 50, 2), new Counts(1, 96, 0));
    assertThat(totals(21, "ann")).containsExactly(new Counts(1, 10, 0));
    assertThat(totals(3, "ann")).isEmpty();
  }

  @Test
  void aBatchCountsOnceHoweverOftenAndLateItArrives() {
    Batch first = batch(change("ann", "api", 1, 1, 1, 0));
    Batch second = batch(change("ann", "api", 1, 10, 10, 0));

    List.of(first, first, second, first, second).forEach(each -> store().add(each).block());

    assertThat(totals(null, "ann")).containsExactly(new Counts(11, 11, 0));
  }

  @Test
  void aRowThatWasWhollyRefundedIsNotShown() {
    add(change("ann", "api", 1, 1, 5, 0));
    add(change("ann", "api", 1, -1, -5, 0));

    assertThat(totals(null, "ann")).isEmpty();
  }

  @Test
  void largeSumsAreExactAndNeverWrap() {
    add(change("ann", "api", 1, 1, 999_999_999_999_998L, 0));
    add(change("ann", "api", 1, 1, 999_999_999_999_999L, 0));
    add(change("ann", "api", 1, 1, 1L << 60, 0));
    add(change("ann", "api", 1, 0, -2, 0));
    assertThat(totals(1, "ann"))
        .containsExactly(new Counts(3, (1L << 60) + 1_999_999_999_999_995L, 0));

    add(change("ann", "api", 1, 1, Long.MAX_VALUE - 1, 0), change("ann", "api", 2, 1, 1, 0));
    assertThat(totals(null, "ann")).containsExactly(new Counts(5, Long.MAX_VALUE, 0));
  }

  @Test
  void aUserIsAnyText() {
    List<String> sorted =
        List.of(" ", "(", "+", ";1,2", "a", "a\0x", "a b", "sum", "{1}", "é", "\uFB01", "😀");
    addUsers(sorted);

    List<String> paged = new ArrayList<>();
    for (List<UsageRow> page = read(null, null, UsageReader.START, 5);
        !page.isEmpty();
        page = read(null, null, page.get(page.size() - 1).id(), 5)) {
      page.forEach(row -> paged.add(row.id().user()));
    }
    assertThat(paged).isEqualTo(sorted);
    assertThat(sorted).allSatisfy(user -> assertThat(totals(null, user)).hasSize(1));
  }

  @Test
  void aUserMayHaveManyNames() {
    add(
        IntStream.range(100, 100 + Batch.MAX_CHANGES)
            .mapToObj(i -> change("ann", "name" + i, 1, 1, 1, 0))
            .toArray(Batch.Change[]::new));

    assertThat(read(null, "ann", UsageReader.START, 1_000)).hasSize(Batch.MAX_CHANGES);
    assertThat(read(null, "ann", new RowId("ann", "name298"), 1_000))
        .extracting(row -> row.id().name())
        .containsExactly("name299");
  }

  @Test
  void pagesHaveEachRowOnceWhileRowsAreAdded() {
    List<String> users = IntStream.range(0, 3_000).mapToObj(i -> "user" + i).sorted().toList();
    addUsers(users);

    List<String> paged = new ArrayList<>();
    for (List<UsageRow> page = read(null, null, UsageReader.START, 1_000);
        !page.isEmpty();
        page = read(null, null, page.get(page.size() - 1).id(), 1_000)) {
      page.forEach(row -> paged.add(row.id().user()));
      addUsers(List.of("early" + paged.size(), paged.get(0), users.get(2_999)));
    }
    assertThat(paged).isEqualTo(users);
  }

  @Test
  void shardsAreMergedInOrderAcrossReads() {
    List<String> users = IntStream.range(0, 300).mapToObj(i -> "user" + i).sorted().toList();
    addUsers(users);
    List<Integer> shards = IntStream.range(0, RowId.SHARDS).boxed().toList();

    assertThat(SortedRows.of(store(), month, shards, UsageReader.START, 2).toStream(1))
        .extracting(row -> row.id().user())
        .isEqualTo(users);
  }
}
