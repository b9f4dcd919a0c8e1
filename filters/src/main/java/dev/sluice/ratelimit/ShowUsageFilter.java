package dev.sluice.ratelimit;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.internal.LimitOverride;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.KeySources;
import dev.sluice.internal.key.VerifiesUser;
import dev.sluice.internal.usage.CountReader;
import dev.sluice.internal.usage.RequestUsage;
import dev.sluice.ratelimit.Plans.Plan;
import dev.sluice.ratelimit.ShowUsageGatewayFilterFactory.Settings;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/** Finds the limits that a request of the caller would be under, and answers with their counts. */
final class ShowUsageFilter implements GatewayFilter {
  record Report(String user, @Nullable String plan, List<Row> limits) {}

  /** {@code fullIn} is in seconds. */
  record Row(
      String name,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String label,
      String limit,
      long remaining,
      long fullIn) {}

  /** One filter's limits for this caller. */
  private record Quota(
      String name, @Nullable String label, String id, @Nullable String plan, List<Limit> limits) {}

  /** The filters that are shown, as found in one version of the routes. */
  private record Selection(List<Route> routes, List<RateLimitSettings> filters) {}

  private final Settings settings;
  private final LiveRoutes routes;
  private final CountReader counts;
  private final Overrides overrides;
  private final KeySource user;
  private final KeySource planClaim;
  private final Refusals refusals;
  private volatile Selection selection = new Selection(List.of(), List.of());

  ShowUsageFilter(
      Settings settings,
      LiveRoutes routes,
      CountReader counts,
      Overrides overrides,
      KeySources keys,
      Refusals refusals) {
    this.settings = settings;
    this.routes = routes;
    this.counts = counts;
    this.overrides = overrides;
    this.user = keys.parse("user", true);
    this.planClaim = keys.parse("claim:plan", true);
    this.refusals = refusals;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    RequestUsage usage = RequestUsage.of(exchange);
    if (usage != null) {
      usage.exclude();
    }
    return refusals.answering(
        exchange,
        user.required(exchange),
        caller ->
            Flux.fromIterable(shownFilters())
                .concatMap(filter -> quotaUnder(filter, exchange))
                .distinct()
                .collectList()
                .flatMap(quotas -> report(caller.values().get(0), quotas, exchange))
                .flatMap(report -> write(report, exchange.getResponse())));
  }

  @SuppressWarnings("ReferenceEquality") // Each refresh makes a new list.
  private List<RateLimitSettings> shownFilters() {
    List<Route> live = routes.all();
    Selection known = selection;
    if (known.routes != live) {
      known = new Selection(live, live.stream().flatMap(this::shownOn).toList());
      selection = known;
    }
    return known.filters;
  }

  /** A default filter is on this route too, where nothing is ever counted under the route's id. */
  private Stream<RateLimitSettings> shownOn(Route route) {
    if (settings.names().isEmpty()
        && SluiceFilterFactory.settingsOn(route, VerifiesUser.class).findAny().isEmpty()) {
      return Stream.empty(); // Its limits count by address.
    }
    boolean showsUsage = ShowUsageGatewayFilterFactory.showsUsage(route);
    return SluiceFilterFactory.settingsOn(route, RateLimitSettings.class)
        .filter(settings::shows)
        .filter(filter -> !(showsUsage && filter.name().equals(route.getId())));
  }

  /** Is empty if the caller is exempt. */
  private Mono<Quota> quotaUnder(RateLimitSettings filter, ServerWebExchange exchange) {
    Plans plans = filter.plans();
    Mono<Plan> plan =
        plans.source().readsBody() ? Mono.just(plans.defaultPlan()) : plans.planFor(exchange);
    return filter
        .key()
        .keyOrAddress(exchange)
        .zipWith(plan)
        .mapNotNull(found -> quotaOf(filter, found.getT1(), found.getT2(), exchange));
  }

  private @Nullable Quota quotaOf(
      RateLimitSettings filter, Key key, Plan plan, ServerWebExchange exchange) {
    String id = key.idIn(filter.name());
    RateLimiterConfig config = plan.limiter().config();
    LimitOverride override = overrides.find(id);
    if (override == null && filter.exemptions().cover(key, exchange)) {
      return null;
    }
    List<Limit> limits =
        override == null ? config.limits() : Limit.inZone(override.limits(), config.zone());
    return new Quota(filter.name(), filter.label(), id, plan.name(), limits);
  }

  private Mono<Report> report(String caller, List<Quota> quotas, ServerWebExchange exchange) {
    Optional<String> chosen = quotas.stream().map(Quota::plan).filter(Objects::nonNull).findFirst();
    return Flux.fromIterable(quotas)
        .flatMapSequential(this::rowsOf)
        .distinct()
        .collectList()
        .zipWith(
            planClaim.value(exchange).singleOptional(),
            (rows, claimed) -> new Report(caller, claimed.or(() -> chosen).orElse(null), rows));
  }

  private Flux<Row> rowsOf(Quota quota) {
    return counts
        .read(quota.id, quota.limits)
        .flatMapMany(read -> Flux.range(0, quota.limits.size()).map(i -> rowOf(quota, read, i)));
  }

  private static Row rowOf(Quota quota, Inspection read, int index) {
    Inspection.Balance balance = read.balances().get(index);
    return new Row(
        quota.name,
        quota.label,
        quota.limits.get(index).toString(),
        read.bannedForMicros() > 0 ? 0 : Math.max(0, balance.available()),
        Time.seconds(Math.max(balance.fullInMicros(), read.bannedForMicros())));
  }

  private static Mono<Void> write(Report report, ServerHttpResponse response) {
    byte[] body = JsonMapper.shared().writeValueAsBytes(report);
    response.setStatusCode(HttpStatus.OK);
    response.getHeaders().setContentType(MediaType.APPLICATION_JSON);
    response.getHeaders().setCacheControl("no-store");
    response.getHeaders().setContentLength(body.length);
    return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
  }
}
