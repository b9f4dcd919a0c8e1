package dev.sluice.internal.activity;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.FilterView;
import dev.sluice.internal.admin.RouteCatalog;
import dev.sluice.internal.admin.RouteCatalog.Filter;
import dev.sluice.internal.http.RefusalException;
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
      @Nullable Refusal lastShadowRefusal) {
    /** Shows the first key that was seen. */
    KeyActivity merge(KeyActivity other) {
      KeyActivity shown = seen || !other.seen ? this : other;
      return new KeyActivity(
          name,
          shown.key,
          shown.id,
          shown.seen,
          later(lastRefusal, other.lastRefusal),
          later(lastShadowRefusal, other.lastShadowRefusal));
    }
  }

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

  /** {@code known} are subjects that the caller has found for the request. */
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
        .concatMap(subject -> activityOf(subject, filters))
        .reduce(KeyActivity::merge);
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

  private Mono<KeyActivity> activityOf(Subject subject, List<Filter> filters) {
    String shadowId = LastRefusals.shadowId(subject.stateId());
    String userId = LastRefusals.userId(subject.key());
    return activity
        .lastRefusals
        .find(List.of(subject.stateId(), shadowId, userId))
        .zipWith(
            activity.busiest.hasCounted(subject),
            (byId, counted) -> {
              Refusal ofUser = byId.get(userId);
              Refusal real =
                  later(
                      byId.get(subject.stateId()),
                      ofUser != null && concerns(ofUser, subject, filters) ? ofUser : null);
              Refusal shadow = byId.get(shadowId);
              boolean seen = counted || real != null || shadow != null;
              return new KeyActivity(
                  subject.name(), subject.key(), subject.id(), seen, real, shadow);
            });
  }

  /**
   * Where the key is a user, a filter with another key may have refused them on the same routes.
   */
  private boolean concerns(Refusal ofUser, Subject subject, List<Filter> filters) {
    String byUser = activity.user.toString();
    return subject.isOf(activity.user.spec())
        && (views(filters).findAny().isEmpty()
            || views(filters).anyMatch(view -> byUser.equals(view.key())))
        && filters.stream().anyMatch(filter -> filter.routeId().equals(ofUser.route()));
  }

  private static @Nullable Refusal later(@Nullable Refusal one, @Nullable Refusal other) {
    return one == null || (other != null && other.time().isAfter(one.time())) ? other : one;
  }
}
