package dev.sluice.internal.activity;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.FilterView;
import dev.sluice.internal.admin.RouteCatalog;
import dev.sluice.internal.admin.RouteCatalog.Filter;
import dev.sluice.internal.http.RefusalException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds what is recorded of the key that an admin request names, by any filter of that name. */
public final class KeyLookup {
  /** {@code seen} says that the key has a refusal, or is on a recent leaderboard. */
  public record KeyActivity(
      String name,
      String key,
      String id,
      boolean seen,
      @Nullable Refusal lastRefusal,
      @Nullable Refusal lastShadowRefusal) {}

  private final Activity activity;
  private final RouteCatalog catalog;

  KeyLookup(Activity activity, RouteCatalog catalog) {
    this.activity = activity;
    this.catalog = catalog;
  }

  /** The subject with its key as it is shown, if only its id is known and the key is on record. */
  public Mono<Subject> withDisplayKey(Subject subject) {
    if (subject.hasKey()) {
      return Mono.just(subject);
    }
    return activity
        .lastRefusals
        .find(List.of(subject.stateId(), LastRefusals.shadowId(subject.stateId())))
        .flatMapIterable(Map::values)
        .map(Refusal::subject)
        .next()
        .switchIfEmpty(activity.busiest.find(subject.id()))
        .switchIfEmpty(activity.mostRefused.find(subject.id()))
        .onErrorComplete(StoreUnavailableException.class)
        .defaultIfEmpty(subject);
  }

  /** {@code known} are subjects that the caller has found for the request; the first is shown. */
  public Mono<KeyActivity> find(AdminRequest request, List<Subject> known) {
    List<Filter> filters = request.filters("filter", catalog.filters().stream(), Filter::name);
    List<Subject> subjects =
        Stream.concat(known.stream(), subjectsOf(request, filters)).distinct().toList();
    if (subjects.isEmpty()) {
      throw RefusalException.badRequest(
          "Give key=VALUE for each part of the key, or the id from one of its rows.");
    }
    return Flux.fromIterable(subjects)
        .concatMap(this::withDisplayKey)
        .collectList()
        .flatMap(shown -> activityOf(shown, filters));
  }

  private Stream<Subject> subjectsOf(AdminRequest request, List<Filter> filters) {
    Optional<String> id = request.parameter("id");
    if (id.isPresent()) {
      return Subject.withId(id.get(), request.name()).stream();
    }
    List<String> values = request.keyValues();
    if (values.isEmpty()) {
      return Stream.empty();
    }
    // The last is for refusals that had no key.
    return Stream.concat(views(filters), Stream.of(FilterView.keyed(request.name(), activity.user)))
        .flatMap(view -> view.subjectOf().apply(values).stream());
  }

  private static Stream<FilterView> views(List<Filter> filters) {
    return filters.stream()
        .map(Filter::view)
        .filter(Objects::nonNull)
        .filter(view -> view.key() != null);
  }

  private Mono<KeyActivity> activityOf(List<Subject> subjects, List<Filter> filters) {
    Subject shown = subjects.get(0);
    List<String> ids = subjects.stream().map(Subject::stateId).toList();
    Mono<Optional<Refusal>> real =
        latest(Flux.merge(refusals(ids), refusalsOfUser(subjects, filters)));
    Mono<Optional<Refusal>> shadow =
        latest(refusals(ids.stream().map(LastRefusals::shadowId).toList()));
    Mono<Boolean> counted =
        Flux.fromIterable(subjects).filterWhen(activity.busiest::hasCounted).hasElements();
    return Mono.zip(real, shadow, counted)
        .map(
            found ->
                new KeyActivity(
                    shown.name(),
                    shown.key(),
                    shown.id(),
                    found.getT1().isPresent() || found.getT2().isPresent() || found.getT3(),
                    found.getT1().orElse(null),
                    found.getT2().orElse(null)));
  }

  /** Where the key is a user, another key's filter on the same routes may have refused them. */
  private Flux<Refusal> refusalsOfUser(List<Subject> subjects, List<Filter> filters) {
    String byUser = activity.user.toString();
    boolean countsUsers =
        views(filters).findAny().isEmpty()
            || views(filters).anyMatch(view -> byUser.equals(view.key()));
    List<String> ids =
        subjects.stream()
            .filter(subject -> countsUsers && subject.isOf(activity.user.spec()))
            .map(subject -> LastRefusals.userId(subject.key()))
            .toList();
    return refusals(ids)
        .filter(
            refusal ->
                filters.stream().anyMatch(filter -> filter.routeId().equals(refusal.route())));
  }

  Flux<Refusal> refusals(List<String> ids) {
    return activity.lastRefusals.find(ids).flatMapIterable(Map::values);
  }

  static Mono<Optional<Refusal>> latest(Flux<Refusal> refusals) {
    return refusals.collectList().map(all -> all.stream().max(Comparator.comparing(Refusal::time)));
  }
}
