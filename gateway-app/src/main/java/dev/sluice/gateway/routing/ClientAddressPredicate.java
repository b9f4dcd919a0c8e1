package dev.sluice.gateway.routing;

import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.Mode;
import dev.sluice.internal.key.ClientAddresses;
import java.net.InetSocketAddress;
import java.util.function.Predicate;
import org.springframework.cloud.gateway.handler.predicate.RemoteAddrRoutePredicateFactory;
import org.springframework.cloud.gateway.support.ipresolver.RemoteAddressResolver;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;

/** The RemoteAddr predicate. A deciding gateway tests the client, and not the proxy that asks. */
@Component
final class ClientAddressPredicate extends RemoteAddrRoutePredicateFactory {
  private final boolean deciding;
  private final ClientAddresses addresses;

  ClientAddressPredicate(SluiceProperties properties, ClientAddresses addresses) {
    this.deciding = properties.mode() == Mode.DECIDE;
    this.addresses = addresses;
  }

  @Override
  public String name() {
    return "RemoteAddr";
  }

  @Override
  public Predicate<ServerWebExchange> apply(Config config) {
    if (deciding) {
      config.setRemoteAddressResolver(
          new RemoteAddressResolver() {
            @Override
            public InetSocketAddress resolve(ServerWebExchange exchange) {
              return new InetSocketAddress(addresses.of(exchange.getRequest()), 0);
            }
          });
    }
    return super.apply(config);
  }
}
