package dev.sluice.bench.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.Ports;
import io.netty.buffer.Unpooled;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.resources.LoopResources;

/** An LLM provider that streams OpenAI's chat chunks, each in a write of its own. */
final class StreamingProvider {
  /** The request header for the number of events. Without it, a stream follows {@link #emit}. */
  static final String EVENTS = "X-Events";

  private static final String CHUNK =
      """
      data: {"id":"chatcmpl-9Xk2mQ7rT4vB1nL8","object":"chat.completion.chunk","created":1798761600,\
      "model":"m","system_fingerprint":"fp_0123456789","choices":[%s],"usage":%s}

      """;
  static final byte[] EVENT =
      CHUNK
          .formatted(
              "{\"index\":0,\"delta\":{\"content\":\""
                  + " word\"},\"logprobs\":null,\"finish_reason\":null}",
              "null")
          .getBytes(UTF_8);
  private static final byte[] END =
      (CHUNK.formatted(
                  "", "{\"prompt_tokens\":800,\"completion_tokens\":200,\"total_tokens\":1000}")
              + "data: [DONE]\n\n")
          .getBytes(UTF_8);

  private final Sinks.Many<Integer> batches = Sinks.many().replay().all();
  private final DisposableServer server;

  StreamingProvider(Workspace workspace) {
    server =
        HttpServer.create()
            .host(Ports.LOOPBACK)
            .runOn(LoopResources.create("provider", 1, true))
            .handle(
                (request, response) ->
                    request
                        .receive()
                        .thenMany(
                            response
                                .header("Content-Type", "text/event-stream")
                                .send(
                                    eventsFor(request).map(Unpooled::wrappedBuffer), each -> true)))
            .bindNow();
    workspace.onClose(server::dispose);
  }

  private Flux<byte[]> eventsFor(HttpServerRequest request) {
    Integer count = request.requestHeaders().getInt(EVENTS);
    return (count == null ? batches.asFlux() : Flux.just(count))
        .concatMap(size -> Flux.range(0, size).map(each -> EVENT))
        .concatWithValues(END);
  }

  /** Sends so many events on each stream that named no number, those still to open included. */
  void emit(int events) {
    batches.tryEmitNext(events).orThrow();
  }

  void endStreams() {
    batches.tryEmitComplete().orThrow();
  }

  String url() {
    return "http://" + Ports.LOOPBACK + ":" + server.port();
  }
}
