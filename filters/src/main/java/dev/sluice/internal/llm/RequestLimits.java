package dev.sluice.internal.llm;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.cloud.gateway.filter.FilterDefinition;

/**
 * Keeps a route's request limits apart from its token budgets. Counts and overrides go by a
 * RateLimit's name, and cannot be in both units. So the budget keeps the name that they share, and
 * the request limit becomes {@code NAME:requests}. Usage still has one row for both.
 */
public final class RequestLimits {
  /** The {@code cost} of a token budget. */
  public static final String LLM_TOKENS = "llm-tokens";

  private static final String LABEL = "requests";
  private static final String SUFFIX = ":" + LABEL;

  private RequestLimits() {}

  /** The definitions stay as they are, since routes share their default filters. */
  public static List<FilterDefinition> renameAmong(List<FilterDefinition> filters, String routeId) {
    Set<String> budgets =
        filters.stream()
            .filter(filter -> isRateLimit(filter) && countsTokens(filter))
            .map(budget -> nameOf(budget, routeId))
            .collect(Collectors.toSet());
    return filters.stream()
        .map(
            filter -> {
              String name = nameOf(filter, routeId);
              boolean clashes =
                  isRateLimit(filter) && !countsTokens(filter) && budgets.contains(name);
              return clashes ? renamed(filter, name + SUFFIX) : filter;
            })
        .toList();
  }

  /** The name that a RateLimit was written with. */
  public static String originalName(String name) {
    return name.endsWith(SUFFIX) ? name.substring(0, name.length() - SUFFIX.length()) : name;
  }

  private static FilterDefinition renamed(FilterDefinition limit, String name) {
    Map<String, String> arguments = new LinkedHashMap<>(limit.getArgs());
    arguments.keySet().removeIf("name"::equalsIgnoreCase);
    arguments.put("name", name);
    if (arguments.keySet().stream().noneMatch("label"::equalsIgnoreCase)) {
      arguments.put("label", LABEL);
    }
    FilterDefinition copy = new FilterDefinition("RateLimit");
    copy.setArgs(arguments);
    return copy;
  }

  private static boolean isRateLimit(FilterDefinition filter) {
    return "RateLimit".equals(filter.getName());
  }

  private static boolean countsTokens(FilterDefinition limit) {
    return argument(limit, "cost").filter(LLM_TOKENS::equalsIgnoreCase).isPresent();
  }

  private static String nameOf(FilterDefinition limit, String routeId) {
    return argument(limit, "name").orElse(routeId);
  }

  private static Optional<String> argument(FilterDefinition filter, String name) {
    return filter.getArgs().entrySet().stream()
        .filter(each -> name.equalsIgnoreCase(each.getKey()))
        .findFirst()
        .map(Map.Entry::getValue)
        .map(String::strip);
  }
}
