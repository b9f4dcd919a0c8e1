package dev.sluice.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/** The samples {@code S} of several cases {@code C}, summed up over their rounds. */
final class Results<C, S> {
  private final Map<C, List<S>> samples = new LinkedHashMap<>();

  void add(C measured, S sample) {
    samples.computeIfAbsent(measured, unused -> new ArrayList<>()).add(sample);
  }

  List<C> cases() {
    return List.copyOf(samples.keySet());
  }

  double median(C measured, ToDoubleFunction<S> figure) {
    double[] values = sorted(measured, figure);
    return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
  }

  /** The first case's median as a multiple of the second's. */
  double ratio(C first, C second, ToDoubleFunction<S> figure) {
    return median(first, figure) / median(second, figure);
  }

  /** The gap between the fastest round and the slowest, as a share of the median. */
  double spread(C measured, ToDoubleFunction<S> rate) {
    double[] rates = sorted(measured, rate);
    return (rates[rates.length - 1] - rates[0]) / median(measured, rate);
  }

  private double[] sorted(C measured, ToDoubleFunction<S> figure) {
    List<S> rounds = Objects.requireNonNull(samples.get(measured), measured::toString);
    return rounds.stream().mapToDouble(figure).sorted().toArray();
  }
}
