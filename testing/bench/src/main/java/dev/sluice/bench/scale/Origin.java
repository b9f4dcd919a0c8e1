package dev.sluice.bench.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.Ports;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaders;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.LoopResources;

/** The upstream. The request's headers say what it answers; a one-time code is sent back. */
final class Origin {
  static final String KILOBYTES = "X-Kilobytes";
  static final String EVENTS = "X-Events";
  static final String VARY = "X-Vary";

  /** The request counts for {@link #awaitArrivals}. */
  static final String COUNTED = "X-Counted";

  /** The same, and its answer waits for {@link #release}. */
  static final String HELD = "X-Held";

  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final byte[] EVENT =
      "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\" word\"}}]}\n\n".getBytes(UTF_8);
  private static final byte[] END =
      "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":8,\"completion_tokens\":2}}\n\ndata: [DONE]\n\n"
          .getBytes(UTF_8);

  private final Semaphore arrivals = new Semaphore(0);
  private final DisposableServer server;
  private volatile Sinks.Empty<Void> gate = Sinks.empty();

  Origin(Workspace workspace) {
    server =
        HttpServer.create()
            .host(Ports.LOOPBACK)
            .runOn(LoopResources.create("origin", 1, true))
            .handle(
                (request, response) ->
                    request
                        .receive()
                        .then(arrive(request.requestHeaders()))
                        .thenMany(Flux.defer(() -> answer(request.requestHeaders(), response))))
            .bindNow();
    workspace.onClose(server::dispose);
  }

  private Mono<?> arrive(HttpHeaders request) {
    if (request.contains(HELD)) {
      return Mono.fromRunnable(arrivals::release).then(gate.asMono());
    }
    return request.contains(COUNTED) ? Mono.fromRunnable(arrivals::release) : Mono.empty();
  }

  private static Publisher<Void> answer(HttpHeaders request, HttpServerResponse response) {
    if (request.contains(EVENTS)) {
      Flux<byte[]> events =
          Flux.range(0, request.getInt(EVENTS, 0)).map(each -> EVENT).concatWithValues(END);
      return response
          .header("Content-Type", "text/event-stream")
          .send(events.map(Unpooled::wrappedBuffer), each -> true);
    }
    if (request.contains(VARY)) {
      response.header("Vary", request.get(VARY));
    }
    String padding = " ".repeat(1024 * request.getInt(KILOBYTES, 0));
    return response.sendString(Mono.just(request.get("X-One-Time-Code", "ok") + padding));
  }

  void awaitArrivals(int count) {
    try {
      if (!arrivals.tryAcquire(count, TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
        throw new InvalidRunException("fewer than " + count + " requests reached the upstream");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InvalidRunException("interrupted");
    }
  }

  /** Answers the requests that are held now. */
  void release() {
    gate.tryEmitEmpty().orThrow();
    gate = Sinks.empty();
  }

  String url() {
    return "http://" + Ports.LOOPBACK + ":" + server.port();
  }
}
