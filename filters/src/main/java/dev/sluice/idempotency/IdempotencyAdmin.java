package dev.sluice.idempotency;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.FilterView;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.KeySource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Frees an idempotency key, in the admin API. */
record IdempotencyAdmin(RecordStore store, LiveRoutes routes, KeySource user)
    implements AdminResource {

  @Override
  public Map<String, Operation> operations() {
    return Map.of("DELETE idempotency/NAME?key&scope", this::free);
  }

  @Override
  public Optional<FilterView> describe(Object settings) {
    return settings instanceof IdempotencySettings filter
        ? Optional.of(FilterView.named(filter.name()))
        : Optional.empty();
  }

  private Mono<Void> free(AdminRequest request) {
    List<IdempotencySettings> filters =
        request.filters(
            "Idempotency", routes.settings(IdempotencySettings.class), IdempotencySettings::name);
    String key =
        request
            .parameter("key")
            .orElseThrow(
                () -> RefusalException.badRequest("Give the Idempotency-Key as key=VALUE."));
    return Flux.fromIterable(filters)
        .flatMap(filter -> Mono.justOrEmpty(scopeOf(filter, request)))
        .map(scope -> AttemptReader.recordId(request.name(), scope, key))
        .distinct()
        .filterWhen(store::delete)
        .doOnNext(id -> request.log("freed an idempotency key of " + request.name(), "#" + id))
        .switchIfEmpty(
            Mono.error(
                () ->
                    AdminRequest.notFound(
                        "That key has no record. If it belongs to a user or a scope, add"
                            + " scope=VALUE.")))
        .then();
  }

  private Optional<String> scopeOf(IdempotencySettings filter, AdminRequest request) {
    Optional<String> written = request.parameter("scope");
    if (written.isEmpty()) {
      return Optional.of("");
    }
    return requireNonNullElse(filter.scope(), user)
        .keyOf(List.of(written.get()))
        .map(key -> key.idIn(""));
  }
}
