package dev.sluice.lock;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.lock.internal.LockBackends;
import dev.sluice.core.lock.internal.LockStore;
import dev.sluice.core.lock.internal.LockStore.Revocation;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.AdminResource.Operation;
import dev.sluice.internal.admin.FilterView;
import dev.sluice.internal.config.LiveRoutes;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lists locks and forces their release, in the admin API. */
record LocksAdmin(LockBackends backends, LiveRoutes routes) implements AdminResource {
  private static final int MAX_ROWS = 1_000;

  record Row(String name, String key, String id, long token, long heldFor, long expiresIn) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of("GET locks", request -> list(), "DELETE locks/NAME?key&id&token", this::release);
  }

  @Override
  public Optional<FilterView> describe(Object settings) {
    if (settings instanceof ConcurrencySettings slots) {
      return Optional.of(
          FilterView.keyed(slots.scope().name(), slots.scope().key())
              .withMax(slots.max())
              .when(slots.when()));
    }
    return settings instanceof LockSettings lock
        ? Optional.of(FilterView.keyed(lock.scope().name(), lock.scope().key()))
        : Optional.empty();
  }

  private Mono<Map<String, List<Row>>> list() {
    return backendsOf(routes.settings(LockSettings.class).toList())
        .flatMap(backend -> backend.store().heldLocks())
        .sort(Comparator.comparingLong(LockStore.HeldLock::heldForMicros).reversed())
        .take(MAX_ROWS)
        .map(
            held ->
                new Row(
                    held.subject().name(),
                    held.subject().key(),
                    held.subject().id(),
                    held.fencingToken(),
                    held.heldForMicros() / Time.SECOND,
                    Time.seconds(held.expiresInMicros())))
        .collectList()
        .map(rows -> Map.of("locks", rows));
  }

  private Mono<Void> release(AdminRequest request) {
    List<LockSettings> filters =
        request.filters(
            "Lock", routes.settings(LockSettings.class), filter -> filter.scope().name());
    long token = request.number("token", 1, Long.MAX_VALUE).orElse(LockStore.ANY_GRANT);
    return Flux.fromIterable(
            request.subjects(filters.stream().map(filter -> filter.scope().key()).toList()))
        .concatMap(
            subject ->
                backendsOf(filters).concatMap(backend -> revoke(backend, subject, token, request)))
        .reduce(BinaryOperator.maxBy(Comparator.<Revocation>naturalOrder()))
        .flatMap(
            result ->
                switch (result) {
                  case RELEASED -> Mono.<Void>empty();
                  case NOT_HELD -> Mono.error(AdminRequest.notFound("That lock is not held."));
                  case OTHER_GRANT ->
                      Mono.error(
                          AdminRequest.conflict(
                              "The grant with that token has ended, and another holds the lock"
                                  + " now."));
                });
  }

  private static Mono<Revocation> revoke(
      LockBackends.Backend backend, Subject subject, long token, AdminRequest request) {
    return withDisplayKey(backend, subject)
        .flatMap(
            shown ->
                backend
                    .revoke(subject.stateId(), token)
                    .doOnNext(
                        result -> {
                          if (result == Revocation.RELEASED) {
                            request.log("released the lock", shown);
                          }
                        }));
  }

  /** A request by id does not say how the key is shown. */
  private static Mono<Subject> withDisplayKey(LockBackends.Backend backend, Subject subject) {
    if (subject.hasKey()) {
      return Mono.just(subject);
    }
    return backend
        .store()
        .heldLocks()
        .map(LockStore.HeldLock::subject)
        .filter(held -> held.id().equals(subject.id()))
        .next()
        .onErrorComplete(StoreUnavailableException.class)
        .defaultIfEmpty(subject);
  }

  private Flux<LockBackends.Backend> backendsOf(List<LockSettings> filters) {
    return Flux.fromIterable(filters).map(LockSettings::redlock).distinct().map(backends::select);
  }
}
