package dev.sluice.bench.gateway;

import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Traffic;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;

/** Clients that each hold one stream of {@link StreamingProvider} open through a gateway. */
final class OpenStreams {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  /** Few enough for the gateway's accept queue. */
  private static final int OPENED_AT_ONCE = 100;

  private static final String PROMPT =
      "{\"model\":\"m\",\"stream\":true,\"max_tokens\":500,\"messages\":[{\"role\":\"user\",\"content\":\"%s\"}]}"
          .formatted("word ".repeat(800));

  private final StreamingProvider provider;
  private final List<CompletableFuture<?>> streams = new ArrayList<>();
  private final AtomicLong bytesReceived = new AtomicLong();
  private long eventsEach = 1;

  /** Returns once every stream has had its first event. */
  OpenStreams(StreamingProvider provider, String url, int count) throws InterruptedException {
    this.provider = provider;
    provider.emit(1);
    while (streams.size() < count) {
      streams.add(open(url, "stream-" + streams.size()));
      if (streams.size() % OPENED_AT_ONCE == 0) {
        awaitEvents();
      }
    }
    awaitEvents();
  }

  private CompletableFuture<?> open(String url, String user) {
    return HttpClient.newConnection()
        .headers(
            headers ->
                headers.set(Traffic.USER_HEADER, user).set("Content-Type", "application/json"))
        .post()
        .uri(url + "/v1/chat/completions")
        .send(ByteBufFlux.fromString(Mono.just(PROMPT)))
        .response(
            (head, body) -> body.map(ByteBuf::readableBytes).doOnNext(bytesReceived::addAndGet))
        .then()
        .toFuture();
  }

  /** Returns once every stream has had so many more events. */
  void receive(int events) throws InterruptedException {
    eventsEach += events;
    provider.emit(events);
    awaitEvents();
  }

  private void awaitEvents() throws InterruptedException {
    long expected = streams.size() * eventsEach * StreamingProvider.EVENT.length;
    Instant deadline = Instant.now().plus(TIMEOUT);
    while (bytesReceived.get() < expected) {
      if (streams.stream().anyMatch(CompletableFuture::isDone) || Instant.now().isAfter(deadline)) {
        throw new InvalidRunException(
            "%d streams ended or stalled after %d of %d bytes"
                .formatted(streams.size(), bytesReceived.get(), expected));
      }
      Thread.sleep(10);
    }
  }

  void end() {
    provider.endStreams();
    CompletableFuture.allOf(streams.toArray(CompletableFuture[]::new))
        .orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS)
        .join();
  }
}
