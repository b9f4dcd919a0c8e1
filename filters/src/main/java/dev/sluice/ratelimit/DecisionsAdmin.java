package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.config.Values;
import dev.sluice.core.ratelimit.Decision.Outcome;
import dev.sluice.core.ratelimit.Decision.Tier;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.AdminResource.Operation;
import dev.sluice.internal.config.LiveRoutes;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.cloud.gateway.route.Route;
import reactor.core.publisher.Mono;

/** This gateway's decisions by route, for the console's charts. */
record DecisionsAdmin(LiveRoutes routes, MeterRegistry registry) implements AdminResource {
  record Row(String route, long admitted, long refused, long local, long store, long fallback) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of("GET decisions", request -> Mono.just(Map.of("routes", rows())));
  }

  private List<Row> rows() {
    Map<String, List<Counter>> byRoute =
        registry.find(DecisionMeters.ENFORCED).counters().stream()
            .collect(
                Collectors.groupingBy(counter -> requireNonNull(counter.getId().getTag("route"))));
    return routes.all().stream()
        .map(Route::getId)
        .filter(byRoute::containsKey)
        .map(id -> rowOf(id, requireNonNull(byRoute.get(id))))
        .toList();
  }

  private static Row rowOf(String route, List<Counter> counters) {
    return new Row(
        route,
        sum(counters, "outcome", Outcome.ADMITTED),
        sum(counters, "outcome", Outcome.REFUSED) + sum(counters, "outcome", Outcome.BANNED),
        sum(counters, "tier", Tier.LOCAL),
        sum(counters, "tier", Tier.STORE),
        sum(counters, "tier", Tier.FALLBACK));
  }

  private static long sum(List<Counter> counters, String label, Enum<?> value) {
    String word = Values.word(value);
    return (long)
        counters.stream()
            .filter(counter -> word.equals(counter.getId().getTag(label)))
            .mapToDouble(Counter::count)
            .sum();
  }
}
