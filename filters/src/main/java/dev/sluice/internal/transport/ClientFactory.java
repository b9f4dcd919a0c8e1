package dev.sluice.internal.transport;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.transport.address.SystemResolver;
import dev.sluice.internal.transport.address.UnreachableAddresses;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpDecoderConfig;
import java.time.Duration;
import java.util.List;
import org.springframework.cloud.gateway.config.HttpClientProperties;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientConfig;
import reactor.netty.http.client.HttpResponseDecoderSpec;

/**
 * Derives clients from Gateway's {@link HttpClient}, so that its settings and customizers apply.
 * Each runs on one event loop, which gives that loop its own pools. It is thread-safe.
 */
final class ClientFactory {
  private static final int DEFAULT_MAX_HEADER_BYTES = 64 * 1024;
  private static final Duration DEFAULT_IDLE_TIME = Duration.ofSeconds(4);
  private static final Duration DEFAULT_LIFETIME = Duration.ofSeconds(60);
  private static final int MAX_WAITING_FOR_CONNECTION = 4_096;

  private final HttpClient base;
  private final HttpClient cleartext;
  private final HttpClientProperties.Pool pool;
  private final Http1Connection.Settings http1;
  private final boolean onlyConnects;
  private final Time time;

  ClientFactory(
      HttpClient gatewayClient,
      HttpClientProperties properties,
      boolean mayBeCustomized,
      UnreachableAddresses unreachable,
      Time time) {
    HttpClientConfig configured = gatewayClient.configuration();
    this.pool = properties.getPool();
    this.time = time;
    this.onlyConnects =
        !mayBeCustomized
            && !properties.isCompression()
            && !configured.hasProxy()
            && !pool.isMetrics()
            && pool.getType() != HttpClientProperties.Pool.PoolType.DISABLED;
    this.http1 =
        new Http1Connection.Settings(
            decoderOf(configured.decoder(), properties),
            Time.micros(requireNonNullElse(pool.getMaxIdleTime(), DEFAULT_IDLE_TIME)),
            Time.micros(requireNonNullElse(pool.getMaxLifeTime(), DEFAULT_LIFETIME)));

    HttpClient client =
        gatewayClient
            .disableRetry(true)
            .doOnChannelInit((observer, channel, address) -> Http1Connection.of(channel, http1));
    if (configured.http2SettingsSpec() == null) {
      client = client.http2Settings(h2 -> h2.maxHeaderListSize(http1.decoder().getMaxHeaderSize()));
    }
    if (configured.resolver() == null && !configured.hasProxy()) {
      client = unreachable.watching(client.resolver(new SystemResolver()));
    }
    this.base = client;
    // The first choice of a protocol loads native libraries, which no event loop may wait for.
    this.cleartext = client.noSSL().protocol(HttpProtocol.HTTP11);
  }

  private static HttpDecoderConfig decoderOf(
      HttpResponseDecoderSpec spec, HttpClientProperties properties) {
    return new HttpDecoderConfig()
        .setMaxInitialLineLength(spec.maxInitialLineLength())
        .setMaxHeaderSize(
            properties.getMaxHeaderSize() != null
                ? spec.maxHeaderSize()
                : Math.max(spec.maxHeaderSize(), DEFAULT_MAX_HEADER_BYTES))
        .setMaxChunkSize(32 * 1024)
        .setValidateHeaders(spec.validateHeaders())
        .setAllowDuplicateContentLengths(spec.allowDuplicateContentLengths());
  }

  HttpClient client(EventLoop loop, Endpoint.Protocol protocol, UpstreamRequest.Kind kind) {
    HttpClient client =
        switch (protocol) {
          case HTTP -> cleartext;
          case H2C -> cleartext.protocol(HttpProtocol.H2C);
          case HTTPS -> secure(kind);
        };
    return client.runOn(loop);
  }

  /** Whether the protocol is HTTP/1.1, and no setting has the client act on each request. */
  boolean allowsDirect(Endpoint.Protocol protocol) {
    return onlyConnects
        && switch (protocol) {
          case HTTP -> true;
          case HTTPS ->
              List.of(base.configuration().protocols()).equals(List.of(HttpProtocol.HTTP11));
          case H2C -> false;
        };
  }

  private HttpClient secure(UpstreamRequest.Kind kind) {
    HttpClient client =
        switch (kind) {
          case PLAIN -> base;
          case GRPC -> base.protocol(HttpProtocol.H2);
          case WEBSOCKET -> base.protocol(HttpProtocol.HTTP11);
        };
    return client.configuration().isSecure() ? client : client.secure();
  }

  /** For a request that has no client connection to share a loop with. */
  EventLoop anyLoop() {
    HttpClientConfig configured = base.configuration();
    return configured.loopResources().onServer(configured.isPreferNative()).next();
  }

  Bulkhead newBulkhead() {
    boolean limited = pool.getType() == HttpClientProperties.Pool.PoolType.FIXED;
    return new Bulkhead(
        limited ? pool.getMaxConnections() : Integer.MAX_VALUE,
        MAX_WAITING_FOR_CONNECTION,
        pool.getAcquireTimeout() * Time.MILLISECOND,
        time);
  }

  Http1Connection.Settings http1() {
    return http1;
  }
}
