package dev.sluice.internal.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.StoreUnavailableException;
import java.io.IOException;
import java.util.List;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

class UsageCsvTest {
  private final StoreUnavailableException outage = new StoreUnavailableException("down");

  private static UsageRow row(String user) {
    DailyCounts days = new DailyCounts(";9,2,30,4;5,0,0,0;2,1,20,0");
    return new UsageRow(
        new UsageStore.StoredRow(new RowId(user, "api"), days), UsagePeriod.parse("2027-01"));
  }

  private static String csv(boolean byDay, Flux<UsageRow> rows) {
    return new UsageCsv(byDay)
        .chunks(rows)
        .onErrorComplete()
        .toStream()
        .map(chunk -> new String(chunk, UTF_8))
        .collect(joining());
  }

  private static List<CSVRecord> parse(String csv) throws IOException {
    try (CSVParser parser = CSVParser.parse(csv, CSVFormat.RFC4180)) {
      return parser.getRecords();
    }
  }

  private static String userCell(String user) throws IOException {
    return parse(csv(false, Flux.just(row(user)))).get(1).get(0);
  }

  @Test
  void hasALineForEachRowOrDay() {
    assertThat(csv(false, Flux.empty())).isEqualTo("user,name,requests,cost,refused\r\n");
    assertThat(csv(false, Flux.just(row("ann"))).lines())
        .containsExactly("user,name,requests,cost,refused", "ann,api,3,50,4");
    assertThat(csv(true, Flux.just(row("ann"))).lines())
        .containsExactly(
            "user,name,day,requests,cost,refused",
            "ann,api,2027-01-02,1,20,0",
            "ann,api,2027-01-09,2,30,4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a,b", "say \"hi\"", "two\r\nlines", " padded ", "Zoë 😀", "a=b", "a;b"})
  void textSurvives(String user) throws IOException {
    assertThat(userCell(user)).isEqualTo(user);
  }

  @ParameterizedTest
  @ValueSource(strings = {"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "\uFF1D1", "'a"})
  void aFormulaBecomesText(String user) throws IOException {
    assertThat(userCell(user)).isEqualTo("'" + user);
  }

  @Test
  void aSemicolonStartsNoCell() {
    assertThat(csv(false, Flux.just(row("a;=1")))).contains("\n\"a;=1\",");
  }

  @Test
  void aFailureAtTheStartSendsNothing() {
    StepVerifier.create(new UsageCsv(false).chunks(Flux.error(outage)))
        .verifyError(StoreUnavailableException.class);
  }

  @Test
  void aFileThatFailedMidwayDoesNotParse() {
    String cut = csv(false, Flux.just(row("ann")).repeat(250).concatWith(Flux.error(outage)));

    assertThat(cut).contains("ann,api");
    assertThatThrownBy(() -> parse(cut)).hasMessageContaining("EOF");
  }
}
