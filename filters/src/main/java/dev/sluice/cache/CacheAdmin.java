package dev.sluice.cache;

import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.AdminResource.Operation;
import dev.sluice.internal.admin.FilterView;
import dev.sluice.internal.config.LiveRoutes;
import java.util.Map;
import java.util.Optional;
import reactor.core.publisher.Mono;

/** Purges a cache, in the admin API. */
record CacheAdmin(LocalTier local, SharedTier shared, LiveRoutes routes) implements AdminResource {
  @Override
  public Map<String, Operation> operations() {
    return Map.of("DELETE cache/NAME", this::purge);
  }

  @Override
  public Optional<FilterView> describe(Object settings) {
    return settings instanceof CacheSettings cache
        ? Optional.of(FilterView.named(cache.name()))
        : Optional.empty();
  }

  private Mono<Void> purge(AdminRequest request) {
    String name =
        request
            .filters("SharedCache", routes.settings(CacheSettings.class), CacheSettings::name)
            .get(0)
            .name();
    String idPrefix = CacheFilter.idPrefixOf(name);
    return shared
        .purge(idPrefix)
        .doOnTerminate(() -> local.invalidateAll(idPrefix))
        .doOnSuccess(done -> request.log("purged the cache", name));
  }
}
