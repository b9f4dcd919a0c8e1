package dev.sluice.cache;

import dev.sluice.internal.upstream.Metering;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.reactivestreams.Publisher;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A copy of a client's request as a GET whose response is discarded, for background revalidation.
 */
final class BackgroundExchange extends ServerWebExchangeDecorator {
  private final Map<String, Object> attributes;
  private final ServerHttpRequest request;
  private final ServerHttpResponse response;

  BackgroundExchange(ServerWebExchange model) {
    super(model);
    attributes = new ConcurrentHashMap<>(model.getAttributes());
    // Sluice's attributes belong to the client's own request.
    attributes.keySet().removeIf(name -> name.startsWith("dev.sluice."));
    attributes.computeIfPresent(
        ServerWebExchangeUtils.GATEWAY_ORIGINAL_REQUEST_URL_ATTR,
        (name, urls) -> new LinkedHashSet<>((Set<?>) urls));
    request =
        new ServerHttpRequestDecorator(model.getRequest().mutate().method(HttpMethod.GET).build()) {
          @Override
          public Flux<DataBuffer> getBody() {
            return Flux.empty();
          }
        };
    response = new DiscardingResponse(model.getResponse().bufferFactory());
    Metering.copy(model, this);
  }

  @Override
  public Map<String, Object> getAttributes() {
    return attributes;
  }

  @Override
  public ServerHttpRequest getRequest() {
    return request;
  }

  @Override
  public ServerHttpResponse getResponse() {
    return response;
  }

  private static final class DiscardingResponse extends AbstractServerHttpResponse {
    DiscardingResponse(DataBufferFactory buffers) {
      super(buffers);
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public <T> T getNativeResponse() {
      throw new IllegalStateException("No client is connected");
    }

    @Override
    protected Mono<Void> writeWithInternal(Publisher<? extends DataBuffer> body) {
      return Flux.from(body).doOnNext(DataBufferUtils::release).then();
    }

    @Override
    protected Mono<Void> writeAndFlushWithInternal(
        Publisher<? extends Publisher<? extends DataBuffer>> body) {
      return Flux.from(body).concatMap(this::writeWithInternal).then();
    }

    @Override
    protected void applyStatusCode() {}

    @Override
    protected void applyHeaders() {}

    @Override
    protected void applyCookies() {}
  }
}
