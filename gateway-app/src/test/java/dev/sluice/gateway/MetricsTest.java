package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.TestGateway;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the alerts, the dashboard and docs/metrics.md against what a gateway serves. */
class MetricsTest extends ServiceTest {
  private static final Pattern SELECTOR = Pattern.compile("(sluice_\\w+)(?:\\{([^}]*)})?");
  private static final Pattern LABEL = Pattern.compile("(\\w+)=~?\\\\?\"([^\"\\\\]*)");
  private static final Pattern GROUPING =
      Pattern.compile("by \\(([^)]*)\\)[^s]*(?:increase\\()?(sluice_\\w+)");

  /** The values of these depend on the installation. */
  private static final Set<String> OPEN = Set.of("route", "node", "le");

  private List<Series> served;

  /** A line of a scrape, or a selector in a query. */
  private record Series(String name, Map<String, String> labels) {
    static Stream<Series> in(String text) {
      return SELECTOR.matcher(text).results().map(Series::of);
    }

    static Series of(MatchResult selector) {
      return new Series(
          selector.group(1),
          LABEL
              .matcher(String.valueOf(selector.group(2)))
              .results()
              .filter(label -> !label.group(1).equals("job")) // Prometheus adds it.
              .collect(toMap(label -> label.group(1), label -> label.group(2))));
    }
  }

  @BeforeAll
  void scrape() {
    try (RedisServer redis = RedisServer.start();
        TestGateway gateway = EveryFilter.start(upstream, redis.settings())) {
      EveryFilter.assertWorks(gateway, upstream);
      String scrape = gateway.management().get("/actuator/prometheus").text();
      served =
          scrape.lines().filter(line -> line.startsWith("sluice_")).flatMap(Series::in).toList();
    }
  }

  private static String read(String path) {
    return contentOf(new File("..", path), UTF_8);
  }

  private List<String> values(String metric, String label) {
    return served.stream()
        .filter(series -> series.name().equals(metric) && series.labels().containsKey(label))
        .map(series -> series.labels().get(label))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"prometheus/alerts.yml", "grafana/dashboards/sluice.json"})
  void queriesNameOnlyMetricsLabelsAndValuesThatAreServed(String file) {
    String queries = read("config/" + file);
    assertThat(Series.in(queries)).isNotEmpty().allSatisfy(this::assertServed);
    assertThat(GROUPING.matcher(queries).results())
        .isNotEmpty()
        .allSatisfy(
            grouping ->
                assertThat(grouping.group(1).split(", "))
                    .as(grouping.group())
                    .allMatch(
                        label ->
                            label.equals("job") || !values(grouping.group(2), label).isEmpty()));
  }

  private void assertServed(Series selector) {
    assertThat(served).map(Series::name).contains(selector.name());
    selector
        .labels()
        .forEach(
            (label, wanted) -> {
              List<String> values = values(selector.name(), label);
              assertThat(values).as("%s of %s", label, selector).isNotEmpty();
              if (!OPEN.contains(label)) {
                assertThat(values).as("%s of %s", label, selector).contains(wanted.split("\\|"));
              }
            });
  }

  @Test
  void theDocsHaveARowForEachMetricWithItsLabelsAndTheirValues() {
    Map<String, String> rows =
        read("docs/metrics.md")
            .lines()
            .filter(line -> line.startsWith("| `sluice_"))
            .collect(toMap(row -> row.split("`", 3)[1], row -> row));
    assertThat(rows.keySet()).hasSameElementsAs(served.stream().map(MetricsTest::family).toList());
    for (Series series : served) {
      series
          .labels()
          .forEach(
              (label, value) -> {
                String row = rows.get(family(series));
                if (!label.equals("le")) {
                  assertThat(row).contains("`" + label + "`");
                }
                if (!OPEN.contains(label)) {
                  assertThat(row).contains("`" + value + "`");
                }
              });
    }
  }

  private static String family(Series series) {
    return series.name().replaceFirst("(?<=_seconds)_(bucket|count|sum|max)$", "");
  }
}
