package dev.sluice.redis;

import dev.sluice.admin.AdminResource;
import dev.sluice.admin.AdminResource.Operation;
import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Values;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import reactor.core.publisher.Mono;

/** The gateways and the Redis masters, in the admin API. */
record FleetAdmin(SluiceProperties.Store store, IntSupplier gateways, RedisConnector connector)
    implements AdminResource {
  record Overview(String store, int gateways, List<NodeState> nodes) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "GET fleet",
        request ->
            Mono.just(new Overview(Values.word(store), gateways.getAsInt(), connector.nodes())));
  }
}
