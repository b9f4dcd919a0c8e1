package dev.sluice.gateway;

import java.util.Map;

/** The same promises when every request goes through Reactor Netty's client, as in a library. */
class ReactorTransferTest extends UpstreamConnectionsTest {

  @Override
  Map<String, String> clientSettings() {
    return Map.of("spring.cloud.gateway.server.webflux.httpclient.compression", "true");
  }
}
