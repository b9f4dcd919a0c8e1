package dev.sluice.gateway;

import java.util.List;
import org.springframework.boot.web.server.autoconfigure.ServerProperties;
import org.springframework.cloud.gateway.config.HttpClientCustomizer;
import org.springframework.cloud.gateway.config.HttpClientFactory;
import org.springframework.cloud.gateway.config.HttpClientProperties;
import org.springframework.cloud.gateway.config.HttpClientSslConfigurer;
import org.springframework.stereotype.Component;
import reactor.netty.resources.ConnectionProvider;

/** Gateway's HTTP client, with a bound on the requests that wait for a pooled connection. */
@Component
final class UpstreamClientFactory extends HttpClientFactory {
  private static final int MOST_WAITING = 4_096;

  UpstreamClientFactory(
      HttpClientProperties properties,
      ServerProperties server,
      HttpClientSslConfigurer tls,
      List<HttpClientCustomizer> customizers) {
    super(properties, server, tls, customizers);
  }

  @Override
  protected ConnectionProvider buildConnectionProvider(HttpClientProperties settings) {
    ConnectionProvider stock = super.buildConnectionProvider(settings);
    ConnectionProvider.Builder pool = stock.mutate();
    if (pool == null) {
      return stock; // Pooling is switched off, so nothing waits.
    }
    stock.dispose();
    return pool.pendingAcquireMaxCount(MOST_WAITING).build();
  }
}
