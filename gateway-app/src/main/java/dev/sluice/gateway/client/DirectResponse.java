package dev.sluice.gateway.client;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.async.Monos;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerResponse;

/**
 * A response that hands a body of one ready buffer, or none, straight to Reactor Netty. WebFlux
 * takes some twenty operators for that. It is left any other body, cookies, and commit actions that
 * do not finish at once.
 */
public final class DirectResponse extends ServerHttpResponseDecorator {

  private enum State {
    /** The commit actions are kept here. */
    OPEN,
    /** They are running, and may still change the status and the headers. */
    COMMITTING,
    COMMITTED,
    /** WebFlux has the commit actions, and knows whether the response is committed. */
    DELEGATED
  }

  private final AtomicReference<State> state = new AtomicReference<>(State.OPEN);
  private final List<Supplier<? extends Mono<Void>>> commitActions = new CopyOnWriteArrayList<>();
  private final HttpServerResponse wire;

  DirectResponse(AbstractServerHttpResponse response) {
    super(response);
    this.wire = response.getNativeResponse();
  }

  /** The exchange with WebFlux's own response. */
  public static ServerWebExchange leaveToWebFlux(ServerWebExchange exchange) {
    return exchange.getResponse() instanceof DirectResponse direct && direct.delegate()
        ? exchange.mutate().response(direct.getDelegate()).build()
        : exchange;
  }

  @Override
  public void beforeCommit(Supplier<? extends Mono<Void>> action) {
    if (state.get() == State.DELEGATED) {
      super.beforeCommit(action);
    } else {
      commitActions.add(action);
    }
  }

  @Override
  public boolean isCommitted() {
    State now = state.get();
    return now == State.DELEGATED ? super.isCommitted() : now != State.OPEN;
  }

  @Override
  public boolean setStatusCode(@Nullable HttpStatusCode status) {
    return state.get() != State.COMMITTED && super.setStatusCode(status);
  }

  @Override
  public boolean setRawStatusCode(@Nullable Integer status) {
    return state.get() != State.COMMITTED && super.setRawStatusCode(status);
  }

  @Override
  public HttpHeaders getHeaders() {
    HttpHeaders headers = super.getHeaders();
    return state.get() == State.COMMITTED ? HttpHeaders.readOnlyHttpHeaders(headers) : headers;
  }

  @Override
  public Mono<Void> setComplete() {
    return isCommitted() ? Mono.empty() : Mono.defer(() -> commit(null));
  }

  @Override
  public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
    if (body instanceof Mono<? extends DataBuffer> one && Monos.isScalar(one)) {
      return Mono.defer(() -> Monos.flatMapInline(one, this::commit));
    }
    return Mono.defer(() -> delegate() ? super.writeWith(body) : Mono.empty());
  }

  @Override
  public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
    return Mono.defer(() -> delegate() ? super.writeAndFlushWith(body) : Mono.empty());
  }

  private Mono<Void> commit(@Nullable DataBuffer body) {
    if (state.compareAndSet(State.OPEN, State.COMMITTING) && runCommitActions()) {
      wire.status(requireNonNull(getStatusCode()).value());
      state.set(State.COMMITTED);
      return body == null
          ? Mono.empty()
          : wire.sendObject(NettyDataBufferFactory.toByteBuf(body)).then();
    }
    if (state.get() != State.DELEGATED) {
      DataBufferUtils.release(body); // Another response has been written.
      return Mono.empty();
    }
    return body == null ? super.setComplete() : super.writeWith(Mono.just(body));
  }

  /** Returns false if it has left the rest of the commit to WebFlux. */
  private boolean runCommitActions() {
    for (int i = 0; i < commitActions.size(); i++) {
      Mono<Void> result = Monos.callNow(commitActions.get(i));
      if (result != Mono.<Void>empty()) {
        super.beforeCommit(() -> result);
        handOverFrom(i + 1);
        return false;
      }
    }
    if (getCookies().isEmpty()) {
      return true;
    }
    handOverFrom(commitActions.size());
    return false;
  }

  /** Returns false if the response has been written here. */
  private boolean delegate() {
    if (state.compareAndSet(State.OPEN, State.COMMITTING)) {
      handOverFrom(0);
    }
    return state.get() == State.DELEGATED;
  }

  private void handOverFrom(int firstAction) {
    commitActions.stream().skip(firstAction).forEach(super::beforeCommit);
    state.set(State.DELEGATED);
  }
}
