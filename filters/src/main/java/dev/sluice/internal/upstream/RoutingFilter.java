package dev.sluice.internal.upstream;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.CIRCUITBREAKER_EXECUTION_EXCEPTION_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.CLIENT_RESPONSE_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.CLIENT_RESPONSE_HEADER_NAMES;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_LOADBALANCER_RESPONSE_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.ORIGINAL_RESPONSE_CONTENT_TYPE_ATTR;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.isAlreadyRouted;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.setAlreadyRouted;

import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.Grpc;
import dev.sluice.internal.http.RequestBody;
import dev.sluice.internal.http.Requests;
import dev.sluice.internal.transport.AttemptLog;
import dev.sluice.internal.transport.Destination;
import dev.sluice.internal.transport.Endpoint;
import dev.sluice.internal.transport.UpstreamClient;
import dev.sluice.internal.transport.UpstreamRequest;
import dev.sluice.internal.transport.UpstreamRequest.Kind;
import dev.sluice.internal.transport.UpstreamResponse;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.support.Netty4HeadersAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Sends a request to its route's upstream, in place of Gateway's {@code NettyRoutingFilter} and
 * {@code WebsocketRoutingFilter}. As there, the chain completes when the response's head has
 * arrived, so that filters can change it; {@link ResponseWriter} then sends it.
 */
final class RoutingFilter implements GlobalFilter, Ordered {
  private static final String ANSWERED_LOCALLY = RoutingFilter.class.getName() + ".answeredLocally";
  private static final RequestBody NO_BODY = new RequestBody.Whole(new Body(List.of()));
  private static final Set<HttpMethod> USUALLY_WITH_BODY =
      Set.of(HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH);

  private final UpstreamClient client;
  private final ProxyHeaders headers;
  private final UpstreamTimeouts timeouts;
  private final Bodies bodies;
  private final boolean everyRoute;

  /** Unless {@code everyRoute}, it serves only the routes that have one of Sluice's filters. */
  RoutingFilter(
      UpstreamClient client,
      ProxyHeaders headers,
      UpstreamTimeouts timeouts,
      Bodies bodies,
      boolean everyRoute) {
    this.client = client;
    this.headers = headers;
    this.timeouts = timeouts;
    this.bodies = bodies;
    this.everyRoute = everyRoute;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    return BeforeSend.then(exchange, () -> route(exchange, chain));
  }

  private Mono<Void> route(ServerWebExchange exchange, GatewayFilterChain chain) {
    Route route = exchange.getRequiredAttribute(GATEWAY_ROUTE_ATTR);
    if (isAlreadyRouted(exchange)) {
      return chain.filter(exchange);
    }
    ResponseBodies.discard(exchange); // of an attempt that a Retry or a CircuitBreaker has given up
    URI url = exchange.getRequiredAttribute(GATEWAY_REQUEST_URL_ATTR);
    Endpoint endpoint = Endpoint.of(url);
    Mono<Void> call;
    if (endpoint == null || !(everyRoute || SluiceFilterFactory.isOn(route))) {
      call = leaveToGateway(exchange, chain);
    } else {
      setAlreadyRouted(exchange);
      call = send(exchange, route, url, endpoint);
      call = everyRoute ? call : call.then(chain.filter(exchange));
    }
    // What a CircuitBreaker dispatches in place of the upstream is not the upstream.
    return exchange.getAttribute(CIRCUITBREAKER_EXECUTION_EXCEPTION_ATTR) == null
        ? call
        : call.contextWrite(context -> context.delete(AttemptLog.class));
  }

  /** For a uri such as {@code forward:/orders}. Its handler counts as the upstream. */
  private static Mono<Void> leaveToGateway(ServerWebExchange exchange, GatewayFilterChain chain) {
    Metering metering = Metering.find(exchange);
    if (metering != null) {
      metering.onUnmeteredAttempt();
    }
    return Mono.deferContextual(
        context -> {
          AttemptLog log = AttemptLog.in(context);
          if (log == null) {
            return chain.filter(exchange);
          }
          if (!log.trySend()) {
            return Mono.empty();
          }
          return chain
              .filter(exchange)
              .doOnSuccess(
                  done -> {
                    exchange.getAttributes().put(ANSWERED_LOCALLY, true);
                    log.answered();
                  });
        });
  }

  static boolean wasAnsweredLocally(ServerWebExchange exchange) {
    return exchange.getAttribute(ANSWERED_LOCALLY) != null;
  }

  private Mono<Void> send(ServerWebExchange exchange, Route route, URI url, Endpoint endpoint) {
    ServerHttpRequest request = exchange.getRequest();
    Kind kind = kindOf(exchange, endpoint);
    Function<RequestBody, Mono<Void>> send =
        body -> {
          Channel channel = Requests.channelOf(exchange.getRequest());
          return client
              .send(
                  requestOf(exchange, route, url, kind, body),
                  destinationOf(exchange, route, endpoint),
                  channel == null ? null : channel.eventLoop())
              .handle((response, sink) -> accept(exchange, response, endpoint, sink.contextView()));
        };
    if (kind == Kind.GRPC) {
      return send.apply(Bodies.streamed(exchange));
    }
    return mayHaveBody(request) ? bodies.readAhead(exchange, send) : send.apply(NO_BODY);
  }

  private static Kind kindOf(ServerWebExchange exchange, Endpoint endpoint) {
    ServerHttpRequest request = exchange.getRequest();
    if (isWebSocket(exchange)) {
      return endpoint.protocol() == Endpoint.Protocol.H2C ? Kind.PLAIN : Kind.WEBSOCKET;
    }
    return endpoint.protocol() != Endpoint.Protocol.HTTP && Grpc.isCall(request.getHeaders())
        ? Kind.GRPC
        : Kind.PLAIN;
  }

  static boolean isWebSocket(ServerWebExchange exchange) {
    ServerHttpRequest request = exchange.getRequest();
    return "websocket".equalsIgnoreCase(request.getHeaders().getUpgrade())
        && request.getMethod().equals(HttpMethod.GET)
        && !mayHaveBody(request)
        && Requests.onTheWire(request) != null;
  }

  private static boolean mayHaveBody(ServerHttpRequest request) {
    return USUALLY_WITH_BODY.contains(request.getMethod())
        || Requests.hasBody(request.getHeaders());
  }

  private UpstreamRequest requestOf(
      ServerWebExchange exchange, Route route, URI url, Kind kind, RequestBody body) {
    ServerHttpRequest request = exchange.getRequest();
    var outgoing = headers.forUpstream(exchange);
    if (kind == Kind.WEBSOCKET) {
      outgoing.set(HttpHeaders.CONNECTION, "Upgrade").set(HttpHeaders.UPGRADE, "websocket");
    } else if (kind == Kind.GRPC) {
      outgoing.set(HttpHeaders.TE, "trailers");
    }
    UpstreamRequest plain =
        new UpstreamRequest(
            io.netty.handler.codec.http.HttpMethod.valueOf(request.getMethod().name()),
            RequestTargets.of(url, request.getURI()),
            outgoing,
            body,
            kind,
            timeouts.of(route),
            UpstreamCalls.isAtMostOnce(exchange));
    Metering metering = Metering.find(exchange);
    return metering == null ? plain : metering.prepare(exchange, plain);
  }

  /** Gateway's load balancer filter has chosen an instance, unless a filter has set another URL. */
  private static Destination destinationOf(
      ServerWebExchange exchange, Route route, Endpoint endpoint) {
    Response<ServiceInstance> choice = exchange.getAttribute(GATEWAY_LOADBALANCER_RESPONSE_ATTR);
    ServiceInstance instance = choice == null ? null : choice.getServer();
    if (instance != null
        && endpoint.host().equals(instance.getHost())
        && Destination.of(route.getUri()) instanceof Destination.Service service) {
      return new Destination.Service(service.name(), service.h2c(), endpoint);
    }
    return new Destination.Server(endpoint);
  }

  private void accept(
      ServerWebExchange exchange, UpstreamResponse upstream, Endpoint asked, ContextView context) {
    ServerHttpResponse response = exchange.getResponse();
    if (response.isCommitted()) {
      upstream.body().discard();
      return;
    }
    Map<String, Object> attributes = exchange.getAttributes();
    if (!upstream.endpoint().equals(asked)) {
      URI url = exchange.getRequiredAttribute(GATEWAY_REQUEST_URL_ATTR);
      attributes.put(
          GATEWAY_REQUEST_URL_ATTR, URI.create(upstream.endpoint() + Requests.targetOf(url)));
    }
    if (upstream.reactorResponse() != null) {
      attributes.put(CLIENT_RESPONSE_ATTR, upstream.reactorResponse());
    }
    ResponseBodies.set(exchange, upstream.body()); // first, so that a failure below discards it
    response.setRawStatusCode(upstream.status().code());
    var received = headers.forClient(upstream.headers(), exchange);
    HttpHeaders outgoing = response.getHeaders();
    received
        .iteratorAsString()
        .forEachRemaining(each -> outgoing.add(each.getKey(), each.getValue()));
    noteHeaders(
        exchange,
        new Netty4HeadersAdapter(received).keySet(),
        received.get(HttpHeaderNames.CONTENT_TYPE));

    AttemptLog log = AttemptLog.in(context);
    if (log != null && log.isClosed()) {
      upstream.body().discard(); // Its call was aborted on another thread just now.
    }
  }

  /** Tells Gateway's filters, such as Retry, which headers are the upstream's. */
  static void noteHeaders(ServerWebExchange exchange, Set<String> names, @Nullable String type) {
    exchange.getAttributes().put(CLIENT_RESPONSE_HEADER_NAMES, names);
    if (type != null) {
      exchange.getAttributes().put(ORIGINAL_RESPONSE_CONTENT_TYPE_ATTR, type);
    }
  }

  /** That of the stock filter, so that users' filters keep their place. */
  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE;
  }
}
