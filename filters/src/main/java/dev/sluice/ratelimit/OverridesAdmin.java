package dev.sluice.ratelimit;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.internal.LimitOverride;
import dev.sluice.core.ratelimit.internal.OverrideStore;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.internal.activity.KeyLookup;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.AdminResource.Operation;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.http.RefusalException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Overrides in the admin API. */
record OverridesAdmin(Overrides overrides, KeyLookup lookup, LiveRoutes routes, Time time)
    implements AdminResource {
  private static final int MAX_LIMITS_LENGTH = 200;

  record Row(String name, String key, String id, String limits, @Nullable Long expiresIn) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "GET overrides",
        request -> list(),
        "GET overrides/NAME?key&id",
        this::show,
        "POST overrides/NAME?key&id",
        this::set,
        "DELETE overrides/NAME?key&id",
        this::remove);
  }

  private Mono<Map<String, List<Row>>> list() {
    return overrides
        .refresh()
        .then(
            Mono.fromSupplier(
                () ->
                    Map.of(
                        "overrides",
                        overrides
                            .all()
                            .map(this::rowOf)
                            .sorted(Comparator.comparing(Row::name).thenComparing(Row::key))
                            .toList())));
  }

  private Mono<Row> show(AdminRequest request) {
    return existing(request).next().map(this::rowOf);
  }

  private Mono<Row> set(AdminRequest request) {
    Map<String, String> body = request.members(List.of("limits", "ttl"));
    String limits = body.getOrDefault("limits", "");
    if (limits.isEmpty() || limits.length() > MAX_LIMITS_LENGTH) {
      throw RefusalException.badRequest(
          "Send a body such as {\"limits\": \"500/min\", \"ttl\": \"1h\"}, with 'limits' of up to "
              + MAX_LIMITS_LENGTH
              + " characters.");
    }
    ConfigurationException.within("limits", () -> Limit.parseAll(limits, ZoneOffset.UTC));
    String ttl = body.get("ttl");
    long ttlMicros =
        ttl == null
            ? OverrideStore.NO_TTL
            : ConfigurationException.within(
                "ttl", () -> Time.micros(Values.duration(ttl, Duration.ofSeconds(1))));
    List<AdminTarget> targets = AdminTarget.allOf(request, routes);
    String action = "set " + limits + (ttl == null ? "" : " for " + ttl) + " on";
    return overrides
        .refresh()
        .onErrorMap(StoreUnavailableException.class, OverridesAdmin::beforeWriting)
        .thenMany(Flux.fromIterable(targets))
        .concatMap(target -> withDisplayKey(target.subject()))
        .concatMap(
            subject ->
                overrides
                    .put(new OverrideStore.Entry(subject, limits, ttlMicros))
                    .onErrorMap(StoreUnavailableException.class, OverridesAdmin::whileWriting)
                    .filter(stored -> stored)
                    .switchIfEmpty(Mono.error(OverridesAdmin::full))
                    .doOnNext(stored -> request.log(action, subject)))
        .then(show(request));
  }

  private static StoreUnavailableException beforeWriting(StoreUnavailableException failure) {
    return failure.mayHaveRun()
        ? StoreUnavailableException.notSent(String.valueOf(failure.getMessage()))
        : failure;
  }

  /** A write is followed by a read, whose failure does not undo it. */
  private static StoreUnavailableException whileWriting(StoreUnavailableException failure) {
    return failure.asPossiblyExecuted();
  }

  /** A request by id does not say how the key is shown. */
  private Mono<Subject> withDisplayKey(Subject subject) {
    LimitOverride known = overrides.find(subject.stateId());
    return lookup.withDisplayKey(subject.hasKey() || known == null ? subject : known.subject());
  }

  private static RefusalException full() {
    return AdminRequest.conflict(
        "There are %d overrides already. Remove one, or use plans."
            .formatted(OverrideStore.MAX_ENTRIES));
  }

  private Mono<Void> remove(AdminRequest request) {
    return existing(request)
        .onErrorMap(StoreUnavailableException.class, OverridesAdmin::beforeWriting)
        .concatMap(
            override ->
                overrides
                    .remove(override.subject())
                    .onErrorMap(StoreUnavailableException.class, OverridesAdmin::whileWriting)
                    .doOnNext(done -> request.log("removed the override of", override.subject())))
        .then();
  }

  /** By its id, an override can be found even when its route has gone. */
  private Flux<LimitOverride> existing(AdminRequest request) {
    List<Subject> subjects =
        request
            .parameter("id")
            .map(id -> Subject.withId(id, request.name()).stream())
            .orElseGet(() -> AdminTarget.allOf(request, routes).stream().map(AdminTarget::subject))
            .toList();
    return overrides
        .refresh()
        .thenMany(Flux.fromIterable(subjects))
        .mapNotNull(subject -> overrides.find(subject.stateId()))
        .filter(
            override ->
                subjects.stream().map(Subject::id).anyMatch(override.subject().id()::equals))
        .switchIfEmpty(Mono.error(() -> AdminRequest.notFound("That key has no override.")));
  }

  private Row rowOf(LimitOverride override) {
    Subject subject = override.subject();
    return new Row(
        subject.name(),
        subject.key(),
        subject.id(),
        override.text(),
        override.microsLeft(time.micros()).map(Time::seconds).orElse(null));
  }
}
