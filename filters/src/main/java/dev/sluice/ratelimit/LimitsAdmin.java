package dev.sluice.ratelimit;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.internal.LimitOverride;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.core.ratelimit.internal.StoredCounts;
import dev.sluice.internal.activity.KeyLookup;
import dev.sluice.internal.activity.KeyLookup.KeyActivity;
import dev.sluice.internal.activity.Refusal;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.key.UserPlans;
import dev.sluice.internal.usage.CountReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads and resets a key's counts, in the admin API. */
record LimitsAdmin(
    StoredCounts store,
    CountReader reader,
    Overrides overrides,
    KeyLookup lookup,
    UserPlans userPlans,
    LiveRoutes routes)
    implements AdminResource {
  record Row(
      String limit,
      String source,
      @Nullable String plan,
      boolean applies,
      boolean shadow,
      @Nullable String label,
      String unit,
      long remaining,
      long leased,
      long fullIn) {}

  record KeyLimits(
      String name,
      String key,
      String id,
      @Nullable Boolean seen,
      @Nullable Refusal lastRefusal,
      @Nullable Refusal lastShadowRefusal,
      @Nullable String plan,
      @Nullable String planFrom,
      boolean shadow,
      long remaining,
      long bannedFor,
      boolean overridden,
      List<Row> limits) {}

  /** A key's plan, and how that is known. */
  private record KnownPlan(@Nullable String name, @Nullable String from) {
    static final KnownPlan NONE = new KnownPlan(null, null);
  }

  /** Limits that a key is under, or would be on another plan. */
  private record View(
      String id,
      RateLimitSettings filter,
      List<Limit> limits,
      @Nullable String plan,
      boolean applies,
      boolean isOverride) {}

  private record Reading(View view, Inspection inspection) {
    Stream<Row> rows() {
      return IntStream.range(0, inspection.balances().size())
          .mapToObj(i -> rowOf(view.limits.get(i), inspection.balances().get(i)));
    }

    private Row rowOf(Limit limit, Inspection.Balance balance) {
      return new Row(
          limit.toString(),
          view.filter.key().toString(),
          view.plan,
          view.applies,
          view.filter.shadow(),
          view.filter.label(),
          RateLimitViews.unitOf(view.filter),
          Math.max(0, balance.available()),
          balance.leased(),
          Time.seconds(balance.fullInMicros()));
    }

    boolean isUsed() {
      return inspection.bannedForMicros() > 0
          || IntStream.range(0, view.limits.size())
              .anyMatch(i -> inspection.balances().get(i).available() < view.limits.get(i).burst());
    }
  }

  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "GET limits/NAME?key&id&plan", this::read, "DELETE limits/NAME?key&id", this::reset);
  }

  private Mono<KeyLimits> read(AdminRequest request) {
    List<AdminTarget> targets = AdminTarget.allOf(request, routes);
    return lookup
        .find(request, targets.stream().map(AdminTarget::subject).toList())
        .onErrorComplete(StoreUnavailableException.class) // The counts may be on another master.
        .singleOptional()
        .flatMap(
            activity ->
                planOf(request, targets, activity)
                    .flatMap(
                        plan ->
                            inspect(targets, plan)
                                .map(
                                    readings ->
                                        summarize(
                                            targets.get(0).subject(), activity, plan, readings))));
  }

  /** A plan that a JWT or a header names is known only from a refusal. */
  private Mono<KnownPlan> planOf(
      AdminRequest request, List<AdminTarget> targets, Optional<KeyActivity> activity) {
    Mono<KnownPlan> ofConsumer =
        Flux.fromIterable(targets)
            .filter(target -> target.filters().stream().anyMatch(LimitsAdmin::takesConsumersPlan))
            .concatMap(target -> lookup.withDisplayKey(target.subject()))
            .concatMap(user -> userPlans.planOf(user.key()))
            .next()
            .map(plan -> new KnownPlan(plan, "consumer"));
    Optional<KnownPlan> ofRefusal =
        activity
            .map(KeyActivity::lastRefusal)
            .filter(
                refusal ->
                    targets.stream().anyMatch(target -> target.subject().id().equals(refusal.id())))
            .map(Refusal::plan)
            .map(plan -> new KnownPlan(plan, "refusal"));
    return Mono.justOrEmpty(request.parameter("plan"))
        .map(plan -> new KnownPlan(plan, "parameter"))
        .switchIfEmpty(ofConsumer)
        .defaultIfEmpty(ofRefusal.orElse(KnownPlan.NONE));
  }

  private static boolean takesConsumersPlan(RateLimitSettings filter) {
    return filter.key().toString().equals("user")
        && filter.plans().source().toString().equals("claim:plan");
  }

  private Mono<List<Reading>> inspect(List<AdminTarget> targets, KnownPlan plan) {
    String name = plan.name == null ? "" : plan.name;
    // Routes that share a name often have the same limits, which are then read once.
    Map<List<?>, Mono<Inspection>> reads = new HashMap<>();
    return overrides
        .tryRefresh()
        .thenMany(
            Flux.fromStream(() -> targets.stream().flatMap(target -> views(target, name).stream())))
        .flatMapSequential(
            view ->
                reads
                    .computeIfAbsent(
                        List.of(view.id, view.limits),
                        same -> reader.readExactly(view.id, view.limits).cache())
                    .map(counts -> new Reading(view, counts)))
        .collectList();
  }

  private List<View> views(AdminTarget target, String plan) {
    LimitOverride override = overrides.find(target.id());
    boolean allShadow = target.filters().stream().allMatch(RateLimitSettings::shadow);
    List<View> views = new ArrayList<>();
    for (RateLimitSettings filter : target.filters()) {
      RateLimiter defaults = filter.plans().defaultLimiter();
      boolean counts = allShadow || !filter.shadow();
      if (override == null) {
        Map<String, RateLimiter> plans = filter.plans().byName();
        views.add(
            new View(
                target.id(),
                filter,
                defaults.config().limits(),
                null,
                counts && !plans.containsKey(plan),
                false));
        plans.forEach(
            (name, limiter) ->
                views.add(
                    new View(
                        target.id(),
                        filter,
                        limiter.config().limits(),
                        name,
                        counts && name.equalsIgnoreCase(plan),
                        false)));
      } else if (counts) {
        List<Limit> limits = Limit.inZone(override.limits(), defaults.config().zone());
        views.add(new View(target.id(), filter, limits, null, true, true));
      }
    }
    return views;
  }

  private static KeyLimits summarize(
      Subject asked, Optional<KeyActivity> activity, KnownPlan plan, List<Reading> readings) {
    List<Row> rows = readings.stream().flatMap(Reading::rows).distinct().toList();
    long bannedForMicros =
        readings.stream()
            .mapToLong(reading -> reading.inspection.bannedForMicros())
            .max()
            .orElse(0);
    long remaining = rows.stream().filter(Row::applies).mapToLong(Row::remaining).min().orElse(0);
    Optional<Boolean> seen =
        readings.stream().anyMatch(Reading::isUsed)
            ? Optional.of(true)
            : activity.map(KeyActivity::seen);
    // The caller acts on the id, so it must be a RateLimit's.
    Optional<KeyActivity> own =
        activity.filter(
            found -> readings.stream().anyMatch(reading -> found.id().startsWith(reading.view.id)));
    return new KeyLimits(
        asked.name(),
        own.map(KeyActivity::key).orElse(asked.key()),
        own.map(KeyActivity::id).orElse(asked.id()),
        seen.orElse(null),
        activity.map(KeyActivity::lastRefusal).orElse(null),
        activity.map(KeyActivity::lastShadowRefusal).orElse(null),
        plan.name,
        plan.from,
        rows.stream().allMatch(Row::shadow),
        bannedForMicros > 0 ? 0 : remaining,
        Time.seconds(bannedForMicros),
        readings.stream().anyMatch(reading -> reading.view.isOverride),
        rows);
  }

  private Mono<Void> reset(AdminRequest request) {
    return Flux.fromIterable(AdminTarget.allOf(request, routes))
        .concatMap(target -> lookup.withDisplayKey(target.subject()))
        .concatMap(
            subject ->
                store
                    .reset(BanPolicy.refusalsId(subject.stateId()))
                    .then(
                        store
                            .reset(subject.stateId())
                            .onErrorMap(
                                StoreUnavailableException.class,
                                StoreUnavailableException::asPossiblyExecuted))
                    .doOnSuccess(done -> request.log("reset the counts of", subject)))
        .then();
  }
}
