package dev.sluice.internal.admin;

import dev.sluice.core.internal.key.Subject;
import dev.sluice.internal.condition.Condition;
import dev.sluice.internal.key.KeySource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A filter's settings, as far as they are safe to show.
 *
 * @param key its key source, if it has one
 * @param subjectOf finds the key that an operator means by these values
 * @param max a ConcurrencyLimit's number of slots
 * @param conditional whether it has {@code when}, and so acts on some requests only
 */
public record FilterView(
    String name,
    @Nullable String key,
    Function<List<String>, Optional<Subject>> subjectOf,
    @Nullable Integer max,
    @Nullable RateLimit rateLimit,
    boolean conditional) {

  /** {@code unit} says what the limits count: {@code requests}, {@code cost} or {@code tokens}. */
  public record RateLimit(
      List<String> limits,
      Map<String, List<String>> plans,
      boolean shadow,
      @Nullable String label,
      String cost,
      String unit,
      long waitMillis) {}

  public FilterView(
      String name, @Nullable String key, Function<List<String>, Optional<Subject>> subjectOf) {
    this(name, key, subjectOf, null, null, false);
  }

  public static FilterView named(String name) {
    return new FilterView(name, null, values -> Optional.empty());
  }

  public static FilterView keyed(String name, KeySource source) {
    return new FilterView(
        name, source.toString(), values -> source.keyOf(values).map(key -> key.subjectIn(name)));
  }

  public FilterView withMax(int slots) {
    return new FilterView(name, key, subjectOf, slots, rateLimit, conditional);
  }

  public FilterView with(RateLimit limits) {
    return new FilterView(name, key, subjectOf, max, limits, conditional);
  }

  public FilterView when(Condition condition) {
    return new FilterView(name, key, subjectOf, max, rateLimit, !condition.isAlways());
  }
}
