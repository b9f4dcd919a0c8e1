package dev.sluice.internal.http;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.RequestBody.Streamed;
import dev.sluice.internal.http.RequestBody.Whole;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.http.server.HttpServerRequest;

/** Reads request bodies onto the heap, each up to a limit and all together up to another. */
public final class Bodies {
  private static final String ATTRIBUTE = Bodies.class.getName();
  private static final int READ_AHEAD_BYTES = 64 * 1024;

  private static final Problem NO_ROOM =
      Problem.unavailable("The gateway holds too many bodies. Try again.");

  /** A body that has been read, and the publisher that stands for it in the request. */
  private record Read(Body body, Flux<DataBuffer> replay, BodyBudget budget) {}

  private final long maxBodyBytes;

  private final BodyMemory memory;
  private final Time time;

  Bodies(long maxBodyBytes, long capacityBytes, Time time) {
    this.maxBodyBytes = maxBodyBytes;
    this.memory = new BodyMemory(capacityBytes);
    this.time = time;
  }

  /** The body, for a filter that stands behind {@link #before}. */
  public static Body of(ServerWebExchange exchange) {
    return exchange.<Read>getRequiredAttribute(ATTRIBUTE).body();
  }

  /** A filter that reads the body, or answers 413, 408 or 503, before {@code filter} acts. */
  public GatewayFilter before(GatewayFilter filter, Refusals refusals) {
    return buffering(
        filter,
        refusals,
        (verdict, maxBytes) -> {
          throw new RefusalException(
              verdict == BodyBudget.Verdict.NO_ROOM
                  ? NO_ROOM
                  : Problem.of(
                      HttpStatus.CONTENT_TOO_LARGE,
                      "Send a body of at most " + maxBytes + " bytes."));
        });
  }

  /** The same, but a body that cannot be kept streams through {@code otherwise}. */
  public GatewayFilter before(GatewayFilter filter, GatewayFilter otherwise, Refusals refusals) {
    return buffering(filter, refusals, (verdict, maxBytes) -> otherwise);
  }

  private GatewayFilter buffering(
      GatewayFilter filter,
      Refusals refusals,
      BiFunction<BodyBudget.Verdict, Long, GatewayFilter> otherwise) {
    return (exchange, chain) -> {
      Flux<DataBuffer> source = exchange.getRequest().getBody();
      if (alreadyRead(exchange, source) != null) {
        return filter.filter(exchange, chain);
      }
      long maxBytes = Math.max(maxBodyBytes, LlmRoutes.maxBodyBytes(exchange));
      if (declaresMoreThan(maxBytes, exchange)) {
        return refusals.answering(
            exchange,
            Mono.defer(
                () ->
                    otherwise
                        .apply(BodyBudget.Verdict.TOO_LARGE, maxBytes)
                        .filter(exchange, chain)));
      }
      BiFunction<RequestBody, Upload, Mono<Void>> next =
          (body, upload) ->
              body instanceof Whole whole
                  ? filter.filter(replaying(exchange, whole.body(), upload.budget()), chain)
                  : otherwise
                      .apply(upload.verdict(), maxBytes)
                      .filter(withBody(exchange, ((Streamed) body).chunks()), chain);
      return refusals.answering(exchange, read(exchange, source, maxBytes, next));
    };
  }

  /**
   * Reads a body of up to 64 KB before {@code send} is called, so that a slow client holds no
   * upstream connection. A larger body streams, as does one that finds no room. The memory is held
   * until the result of {@code send} ends. An upload that is evicted ends in a {@link
   * RefusalException}.
   */
  public <T> Mono<T> readAhead(ServerWebExchange exchange, Function<RequestBody, Mono<T>> send) {
    Flux<DataBuffer> source = exchange.getRequest().getBody();
    Body known = alreadyRead(exchange, source);
    if (known != null) {
      return send.apply(new Whole(known));
    }
    return declaresMoreThan(READ_AHEAD_BYTES, exchange)
        ? send.apply(new Streamed(intact(exchange, source)))
        : read(exchange, source, READ_AHEAD_BYTES, (body, upload) -> send.apply(body));
  }

  /** Charges a body from elsewhere to the shared memory, or refuses. Returns what gives it back. */
  public Runnable reserve(Body body) {
    BodyBudget budget = new BodyBudget(memory, Long.MAX_VALUE);
    if (budget.add(body.size()) != BodyBudget.Verdict.FITS) {
      throw new RefusalException(NO_ROOM);
    }
    return budget::release;
  }

  public long maxBodyBytes() {
    return maxBodyBytes;
  }

  /** A new budget, for one body of up to {@code sluice.max-body}. */
  public BodyBudget newBudget() {
    return new BodyBudget(memory, maxBodyBytes);
  }

  /** The budget of the request's body, if a filter has read it. */
  public static Optional<BodyBudget> budgetOf(ServerWebExchange exchange) {
    return Optional.ofNullable(exchange.<Read>getAttribute(ATTRIBUTE)).map(Read::budget);
  }

  /**
   * Frees a body that has been read, although the exchange still refers to it. It is then empty.
   */
  public static void forget(ServerWebExchange exchange) {
    Read read = exchange.getAttribute(ATTRIBUTE);
    if (read != null) {
      read.body().chunks().clear();
      read.budget().giveBack();
    }
  }

  private <T> Mono<T> read(
      ServerWebExchange exchange,
      Flux<DataBuffer> source,
      long maxBytes,
      BiFunction<RequestBody, Upload, Mono<T>> next) {
    return Mono.using(
        () -> new Upload(memory, maxBytes, exchange.getResponse().bufferFactory(), time),
        upload -> upload.read(intact(exchange, source)).flatMap(body -> next.apply(body, upload)),
        Upload::close);
  }

  /** The request's body, with nothing read ahead. */
  public static RequestBody streamed(ServerWebExchange exchange) {
    return new Streamed(intact(exchange, exchange.getRequest().getBody()));
  }

  /** When a request is over, Reactor Netty drops what is unread and shows an ordinary end. */
  private static Flux<DataBuffer> intact(ServerWebExchange exchange, Flux<DataBuffer> source) {
    HttpServerRequest wire = Requests.onTheWire(exchange.getRequest());
    return source.concatWith(
        Mono.defer(
            () ->
                wire instanceof ChannelOperations<?, ?> request && request.isInboundCancelled()
                    ? Mono.error(
                        RefusalException.badRequest("The client hung up before its body was read."))
                    : Mono.empty()));
  }

  /** Null also if a later filter has put another body in its place. */
  private static @Nullable Body alreadyRead(ServerWebExchange exchange, Flux<DataBuffer> source) {
    Read earlier = exchange.getAttribute(ATTRIBUTE);
    return earlier != null && earlier.replay() == source ? earlier.body() : null;
  }

  private static boolean declaresMoreThan(long bytes, ServerWebExchange exchange) {
    return exchange.getRequest().getHeaders().getContentLength() > bytes;
  }

  private static ServerWebExchange replaying(
      ServerWebExchange exchange, Body body, BodyBudget budget) {
    Flux<DataBuffer> replay =
        Flux.fromIterable(body.chunks()).map(exchange.getResponse().bufferFactory()::wrap);
    exchange.getAttributes().put(ATTRIBUTE, new Read(body, replay, budget));
    return withBody(exchange, replay);
  }

  private static ServerWebExchange withBody(ServerWebExchange exchange, Flux<DataBuffer> body) {
    ServerHttpRequest request =
        new ServerHttpRequestDecorator(exchange.getRequest()) {
          @Override
          public Flux<DataBuffer> getBody() {
            return body;
          }
        };
    return exchange.mutate().request(request).build();
  }
}
