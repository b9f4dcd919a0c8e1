package dev.sluice.internal.usage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import java.time.Duration;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@code GET usage}: a period's rows, as pages of JSON or as one CSV file. */
final class UsageAdmin implements AdminResource {
  private static final MediaType CSV = new MediaType("text", "csv", UTF_8);
  private static final int MAX_ROWS_PER_PAGE = 1_000;

  /** An export holds about 5 MB while it runs. */
  private static final int MAX_EXPORTS = 4;

  private static final Duration MAX_STALL = Duration.ofMinutes(1);

  record Page(String period, List<Row> usage, @Nullable String next) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  record Row(
      String user, String name, long requests, long cost, long refused, @Nullable List<Day> days) {}

  record Day(String day, long requests, long cost, long refused) {}

  private record Query(UsagePeriod period, @Nullable String user, boolean byDay) {}

  private final UsageReader reader;
  private final Time time;
  private final Semaphore exports = new Semaphore(MAX_EXPORTS);

  UsageAdmin(UsageReader reader, Time time) {
    this.reader = reader;
    this.time = time;
  }

  @Override
  public Map<String, Operation> operations() {
    return Map.of("GET usage?period&user&by&after&limit", this::read);
  }

  private Mono<?> read(AdminRequest request) {
    Query query =
        new Query(
            request.parameter("period").map(UsagePeriod::parse).orElseGet(this::thisMonth),
            request.parameter("user").orElse(null),
            request.parameter("by").map(UsageAdmin::parseBy).orElse(false));
    if (!request.asksFor(CSV)) {
      return page(
          query,
          request.parameter("after").map(UsageAdmin::parseCursor).orElse(UsageReader.START),
          request.parameter("limit").map(UsageAdmin::parseLimit).orElse(MAX_ROWS_PER_PAGE));
    }
    if (request.parameter("after").or(() -> request.parameter("limit")).isPresent()) {
      throw RefusalException.badRequest("A CSV file has every row: leave out 'after' and 'limit'.");
    }
    return Mono.just(new Download(CSV, "usage-" + query.period + ".csv", export(query)));
  }

  private Mono<Page> page(Query query, RowId after, int limit) {
    return reader
        .rows(query.period, query.user, after, limit + 1L)
        .collectList()
        .map(
            rows ->
                new Page(
                    query.period.toString(),
                    rows.stream().limit(limit).map(row -> toJson(row, query.byDay)).toList(),
                    rows.size() > limit ? cursorOf(rows.get(limit - 1).id()) : null));
  }

  private Flux<byte[]> export(Query query) {
    Flux<UsageRow> rows = reader.rows(query.period, query.user, UsageReader.START, Long.MAX_VALUE);
    return Flux.using(
        this::startExport,
        started -> new UsageCsv(query.byDay).chunks(rows).timeout(MAX_STALL, time.scheduler()),
        Semaphore::release);
  }

  private Semaphore startExport() {
    if (!exports.tryAcquire()) {
      throw new RefusalException(
          Problem.unavailable(MAX_EXPORTS + " exports are running on this gateway. Try again."));
    }
    return exports;
  }

  private static Row toJson(UsageRow row, boolean byDay) {
    Counts total = row.total();
    List<Day> days = byDay ? row.days().stream().map(UsageAdmin::toJson).toList() : null;
    return new Row(
        row.id().user(), row.id().name(), total.requests(), total.cost(), total.refused(), days);
  }

  private static Day toJson(UsageRow.Day day) {
    Counts counts = day.counts();
    return new Day(day.date().toString(), counts.requests(), counts.cost(), counts.refused());
  }

  private UsagePeriod thisMonth() {
    return new UsagePeriod(YearMonth.now(time.wallClock().withZone(ZoneOffset.UTC)), null);
  }

  private static boolean parseBy(String text) {
    if (!text.equals("day")) {
      throw RefusalException.badRequest("'by' can only be 'day'.");
    }
    return true;
  }

  private static int parseLimit(String text) {
    int limit = NumberUtils.toInt(text, 0);
    if (limit < 1 || limit > MAX_ROWS_PER_PAGE) {
      throw RefusalException.badRequest(
          "'limit' must be a whole number from 1 to " + MAX_ROWS_PER_PAGE + ".");
    }
    return limit;
  }

  /** It needs no escaping in a URL, whatever the user is called. */
  private static String cursorOf(RowId last) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(last.encode().getBytes(UTF_8));
  }

  private static RowId parseCursor(String text) {
    return decodeCursor(text)
        .filter(row -> cursorOf(row).equals(text))
        .orElseThrow(
            () -> RefusalException.badRequest("'after' must be the 'next' of the page before."));
  }

  private static Optional<RowId> decodeCursor(String text) {
    try {
      return RowId.decode(new String(Base64.getUrlDecoder().decode(text), UTF_8));
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
  }
}
