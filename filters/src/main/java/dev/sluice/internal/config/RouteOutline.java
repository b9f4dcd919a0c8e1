package dev.sluice.internal.config;

import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.route.RouteDefinition;

/**
 * A route as one of its filters sees it, for the checks that look beyond the filter's arguments.
 *
 * @param variables the names that the route's Path and Host patterns capture
 * @param before the filters that act earlier, default filters included
 * @param after the filters that act later
 */
public record RouteOutline(URI uri, Set<String> variables, List<Step> before, List<Step> after) {

  private static final Pattern VARIABLE = Pattern.compile("\\{\\*?([\\w-]+)");

  /** A filter with its settings: Sluice's record, or a stock filter's configuration bean. */
  public record Step(String name, Object settings) {}

  static Set<String> variablesOf(RouteDefinition route) {
    return variablesIn(
        route.getPredicates().stream().flatMap(predicate -> predicate.getArgs().values().stream()));
  }

  static Set<String> variablesIn(Stream<String> patterns) {
    return patterns
        .flatMap(pattern -> VARIABLE.matcher(pattern).results())
        .map(variable -> variable.group(1))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public <S> Stream<S> earlier(Class<S> type) {
    return before.stream().map(Step::settings).filter(type::isInstance).map(type::cast);
  }

  /** Whether a filter of this name acts later, and none earlier. */
  public boolean isAheadOf(String filter) {
    return after.stream().anyMatch(step -> step.name().equals(filter))
        && before.stream().noneMatch(step -> step.name().equals(filter));
  }
}
