package dev.sluice.internal.usage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.QuoteMode;
import org.apache.commons.lang3.StringUtils;
import reactor.core.publisher.Flux;

/** Rows of usage as CSV (RFC 4180, in UTF-8), with a line for each row or for each of its days. */
record UsageCsv(boolean byDay) {
  private static final int ROWS_PER_CHUNK = 200;

  /** Its quote is never closed, so that a parser fails even if nobody saw the transfer fail. */
  private static final String INCOMPLETE = "\"INCOMPLETE: the export failed before its end\r\n";

  /** What a spreadsheet takes for a formula, and the apostrophe that prevents it. */
  private static final Pattern NEEDS_APOSTROPHE =
      Pattern.compile("[\\t\\r\\n']|[\\s\\p{Z}]*+[-=+@\\uFF0D\\uFF1D\\uFF0B\\uFF20]");

  /** Spreadsheets also split lines at these, depending on the locale. */
  private static final String OTHER_SEPARATORS = ";\t";

  private static final CSVFormat QUOTED =
      CSVFormat.RFC4180.builder().setQuoteMode(QuoteMode.NON_NUMERIC).get();

  /** The header waits for the first rows, so that a store that is down gets a proper refusal. */
  Flux<byte[]> chunks(Flux<UsageRow> rows) {
    String header = "user,name," + (byDay ? "day," : "") + "requests,cost,refused\r\n";
    return rows.buffer(ROWS_PER_CHUNK)
        .map(this::lines)
        .switchOnFirst(
            (first, all) ->
                first.isOnError() ? all : all.onErrorResume(UsageCsv::abort).startWith(header))
        .map(text -> text.getBytes(UTF_8));
  }

  private static Flux<String> abort(Throwable cause) {
    return Flux.just(INCOMPLETE)
        .concatWith(Flux.error(new IOException("An export of usage failed midway.", cause)));
  }

  private String lines(List<UsageRow> rows) {
    StringBuilder lines = new StringBuilder();
    for (UsageRow row : rows) {
      String id = cellsOf(row.id());
      if (byDay) {
        row.days().forEach(day -> appendLine(id + "," + day.date(), day.counts(), lines));
      } else {
        appendLine(id, row.total(), lines);
      }
    }
    return lines.toString();
  }

  private static void appendLine(String start, Counts counts, StringBuilder lines) {
    lines.append(start).append(',').append(counts.requests());
    lines.append(',').append(counts.cost()).append(',').append(counts.refused()).append("\r\n");
  }

  private static String cellsOf(RowId id) {
    boolean splittable = StringUtils.containsAny(id.encode(), OTHER_SEPARATORS);
    CSVFormat format = splittable ? QUOTED : CSVFormat.RFC4180;
    StringBuilder cells = new StringBuilder();
    try {
      format.print(asText(id.user()), cells, true);
      format.print(asText(id.name()), cells, false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return cells.toString();
  }

  private static String asText(String cell) {
    return NEEDS_APOSTROPHE.matcher(cell).lookingAt() ? "'" + cell : cell;
  }
}
