package dev.sluice.bench;

import static dev.sluice.bench.Figures.number;
import static dev.sluice.bench.Figures.percent;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/** The samples of several cases, summed up over their rounds. */
final class Results {
  private final Map<Case, List<Sample>> samples = new LinkedHashMap<>();

  void add(Case measured, Sample sample) {
    samples.computeIfAbsent(measured, unused -> new ArrayList<>()).add(sample);
  }

  double median(Case measured, ToDoubleFunction<Sample> figure) {
    double[] values = sorted(measured, figure);
    return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
  }

  /** The first case's median as a multiple of the second's. */
  double ratio(Case first, Case second, ToDoubleFunction<Sample> figure) {
    return median(first, figure) / median(second, figure);
  }

  /** The gap between the fastest round and the slowest, as a share of the median. */
  double spread(Case measured) {
    double[] rates = sorted(measured, Sample::requestsPerSecond);
    return (rates[rates.length - 1] - rates[0]) / median(measured, Sample::requestsPerSecond);
  }

  Table table() {
    var table =
        new Table(
            "case",
            "req/s",
            "spread",
            "p99 ms",
            "gateway CPU us/req",
            "Redis CPU us/req",
            "scripts/req",
            "scripts/s");
    for (Case row : samples.keySet()) {
      table.row(
          row.name(),
          number(median(row, Sample::requestsPerSecond)),
          percent(spread(row)),
          number(median(row, Sample::p99Millis)),
          number(median(row, Sample::gatewayMicrosPerRequest)),
          number(median(row, Sample::redisMicrosPerRequest)),
          number(median(row, Sample::callsPerRequest)),
          number(median(row, Sample::callsPerSecond)));
    }
    return table;
  }

  private double[] sorted(Case measured, ToDoubleFunction<Sample> figure) {
    List<Sample> rounds = Objects.requireNonNull(samples.get(measured), measured.name());
    return rounds.stream().mapToDouble(figure).sorted().toArray();
  }
}
