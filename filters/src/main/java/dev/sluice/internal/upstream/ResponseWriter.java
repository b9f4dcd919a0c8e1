package dev.sluice.internal.upstream;

import dev.sluice.internal.channel.Channels;
import dev.sluice.internal.http.Grpc;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.ProblemSource;
import dev.sluice.internal.http.Requests;
import dev.sluice.internal.transport.ResponseBody;
import dev.sluice.internal.transport.StreamedBody;
import dev.sluice.internal.transport.Tunnel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http.HttpVersion;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/**
 * Sends the response to the client once the route's filters have seen its head, in place of
 * Gateway's {@code NettyWriteResponseFilter}. A small response leaves in one write.
 */
final class ResponseWriter implements GlobalFilter, Ordered {
  private final ProxyHeaders headers;

  ResponseWriter(ProxyHeaders headers) {
    this.headers = headers;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    return chain
        .filter(exchange)
        .then(Mono.defer(() -> write(exchange)))
        .doFinally(
            signal -> {
              if (!UpstreamCalls.isRunningOn(exchange)) {
                ResponseBodies.discard(exchange);
                Metering.end(exchange);
              }
            });
  }

  private Mono<Void> write(ServerWebExchange exchange) {
    ResponseBody body = ResponseBodies.current(exchange);
    ServerHttpResponse response = exchange.getResponse();
    if (body != null && isHttp10(exchange)) {
      response.getHeaders().remove(HttpHeaders.TRANSFER_ENCODING); // Closing ends the body instead.
    }
    if (body instanceof ResponseBody.Whole whole) {
      return whole.body().isSmall()
          ? response.writeWith(Mono.just(response.bufferFactory().wrap(whole.body().bytes())))
          : response.writeWith(buffers(exchange, Flux.fromIterable(whole.body().chunks())));
    }
    if (body instanceof StreamedBody streamed) {
      return stream(exchange, streamed).onErrorResume(failure -> cutShort(exchange, failure));
    }
    return body instanceof Tunnel tunnel ? upgrade(exchange, tunnel) : Mono.empty();
  }

  private Mono<Void> stream(ServerWebExchange exchange, StreamedBody body) {
    ServerHttpResponse response = exchange.getResponse();
    // Spring holds the head back until the first chunk, and a stream's may be long in coming.
    Mono<Void> written =
        body.isStream()
            ? response.writeAndFlushWith(
                buffers(exchange, body.chunks().startWith(new byte[0])).map(Mono::just))
            : response.writeWith(buffers(exchange, body.chunks()));
    return written.doOnSuccess(done -> addTrailers(exchange, body.trailers()));
  }

  private void addTrailers(
      ServerWebExchange exchange, io.netty.handler.codec.http.HttpHeaders received) {
    HttpServerResponse wire =
        received.isEmpty() ? null : Requests.onTheWire(exchange.getResponse());
    if (wire != null) {
      HttpHeaders trailers = headers.trailersForClient(received, exchange);
      wire.trailerHeaders(outgoing -> trailers.forEach(outgoing::add));
    }
  }

  private static Flux<DataBuffer> buffers(ServerWebExchange exchange, Flux<byte[]> chunks) {
    Channel channel = Requests.channelOf(exchange.getRequest());
    return (channel == null ? chunks : Channels.pacedBy(channel, chunks))
        .map(exchange.getResponse().bufferFactory()::wrap);
  }

  /**
   * A client must see that its response is incomplete. Spring would take an upstream's reset for
   * the client's own, and end the response as if it were whole.
   */
  private static Mono<Void> cutShort(ServerWebExchange exchange, Throwable failure) {
    Channel channel = Requests.channelOf(exchange.getRequest());
    if (channel == null || !exchange.getResponse().isCommitted()) {
      return Mono.error(failure);
    }
    if (Grpc.isCall(exchange.getRequest().getHeaders())) {
      Problem problem =
          failure instanceof ProblemSource source
              ? source.problem()
              : Problem.of(HttpStatus.BAD_GATEWAY, "The call was aborted.");
      nettyResponse(exchange)
          .trailerHeaders(trailers -> Grpc.setStatus(problem, ProxyHeaders.view(trailers)));
      return Mono.empty();
    }
    if (isHttp10(exchange)) {
      channel.config().setOption(ChannelOption.SO_LINGER, 0); // A plain close would end the body.
    }
    Channels.close(channel);
    return Mono.error(failure);
  }

  private static Mono<Void> upgrade(ServerWebExchange exchange, Tunnel tunnel) {
    ServerHttpResponse response = exchange.getResponse();
    Channel channel = Requests.channelOf(exchange.getRequest());
    if (channel == null || !HttpStatus.SWITCHING_PROTOCOLS.equals(response.getStatusCode())) {
      return Mono.empty();
    }
    response.getHeaders().remove(HttpHeaders.TRANSFER_ENCODING);
    response.getHeaders().setConnection("Upgrade");
    response.getHeaders().setUpgrade("websocket");
    return response
        .setComplete()
        .then(
            tunnel.connect(
                channel, Mono.defer(() -> nettyResponse(exchange).sendHeaders().then())));
  }

  private static boolean isHttp10(ServerWebExchange exchange) {
    HttpServerRequest wire = Requests.onTheWire(exchange.getRequest());
    return wire != null && wire.version().equals(HttpVersion.HTTP_1_0);
  }

  private static HttpServerResponse nettyResponse(ServerWebExchange exchange) {
    return ServerHttpResponseDecorator.getNativeResponse(exchange.getResponse());
  }

  @Override
  public int getOrder() {
    return NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER;
  }
}
