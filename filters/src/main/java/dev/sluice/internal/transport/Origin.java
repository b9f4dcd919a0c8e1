package dev.sluice.internal.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.AttributeKey;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;
import reactor.netty.http.client.HttpClient;
import reactor.util.context.Context;

/**
 * The connections to one endpoint. Each event loop has pools of its own, so the limit on
 * connections in use is kept here, over all of them. It is thread-safe.
 */
final class Origin {
  /** Which connections a request may get. */
  enum Pool {
    REUSED,
    /** Each connection is new, and is closed after its one request. */
    SINGLE_USE
  }

  private record ClientKey(
      EventLoop loop, Pool pool, UpstreamRequest.Kind kind, @Nullable Integer connectMillis) {}

  // A channel attribute is part of the key by which Reactor Netty finds a pool.
  private static final AttributeKey<UpstreamRequest.Kind> SINGLE_USE =
      AttributeKey.valueOf(Origin.class, "singleUse");
  private static final AttributeKey<List<?>> DIRECT = AttributeKey.valueOf(Origin.class, "direct");

  private final Endpoint endpoint;
  private final ClientFactory factory;
  private final boolean allowsDirect;
  private final Bulkhead requests;
  private final Bulkhead longLivedCalls;
  private final Map<ClientKey, HttpClient> clients = new ConcurrentHashMap<>();
  private final Map<ClientKey, DirectConnection.Pool> directPools = new ConcurrentHashMap<>();

  Origin(Endpoint endpoint, ClientFactory factory) {
    this.endpoint = endpoint;
    this.factory = factory;
    this.allowsDirect = factory.allowsDirect(endpoint.protocol());
    this.requests = factory.newBulkhead();
    this.longLivedCalls = factory.newBulkhead();
  }

  Endpoint endpoint() {
    return endpoint;
  }

  /** WebSockets and gRPC calls cannot use up the connections that plain requests need. */
  Bulkhead bulkheadFor(UpstreamRequest request) {
    return request.kind() == UpstreamRequest.Kind.PLAIN ? requests : longLivedCalls;
  }

  /** It may be called on any thread. */
  Transfer newTransfer(EventLoop loop, Pool pool, Transfer.Listener attempt, Context context) {
    UpstreamRequest request = attempt.request();
    ClientKey key = new ClientKey(loop, pool, request.kind(), request.timeouts().connectMillis());
    return pool == Pool.REUSED && allowsDirect && DirectTransfer.canCarry(request)
        ? new DirectTransfer(directPools.computeIfAbsent(key, this::newDirectPool), attempt)
        : new ReactorTransfer(clients.computeIfAbsent(key, this::newClient), attempt, context);
  }

  /** Its idle connections count as in use in Reactor Netty's pool, so it must not share that. */
  private DirectConnection.Pool newDirectPool(ClientKey key) {
    return new DirectConnection.Pool(newClient(key).attr(DIRECT, List.of(endpoint, key)));
  }

  private HttpClient newClient(ClientKey key) {
    InetSocketAddress address = endpoint.address();
    HttpClient client =
        factory.client(key.loop(), endpoint.protocol(), key.kind()).remoteAddress(() -> address);
    if (key.connectMillis() != null) {
      client = client.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, key.connectMillis());
    }
    return key.pool() == Pool.SINGLE_USE ? client.attr(SINGLE_USE, key.kind()) : client;
  }

  /** Readies a connection or stream for a request. Returns whether it has served one before. */
  boolean prepare(Channel channel, Pool pool, HttpMethod method, Http1Connection.Listener request) {
    Http1Connection http1 = Http1Connection.of(channel, factory.http1());
    if (http1 == null) {
      Http2Streams.prepare(channel);
      return false;
    }
    if (pool == Pool.SINGLE_USE) {
      Connection.from(channel).markPersistent(false);
    }
    return http1.expectResponse(method, request);
  }

  UpstreamException failure(Throwable cause, UpstreamException.Stage stage) {
    return UpstreamException.of(cause, stage, factory.http1().decoder().getMaxHeaderSize());
  }
}
