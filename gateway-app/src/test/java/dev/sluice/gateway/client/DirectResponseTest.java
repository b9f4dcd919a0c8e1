package dev.sluice.gateway.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Http;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.NettyDataBuffer;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseCookie;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/** It must behave as WebFlux's own response does, whichever of the two writes it. */
class DirectResponseTest {

  enum Body {
    NONE,
    ONE_BUFFER,
    STREAM;

    Mono<Void> writeTo(ServerHttpResponse response) {
      return switch (this) {
        case NONE -> response.setComplete();
        case ONE_BUFFER -> response.writeWith(Mono.just(buffer(response, "ab")));
        case STREAM -> response.writeWith(Flux.just("a", "b").map(part -> buffer(response, part)));
      };
    }

    String text() {
      return this == NONE ? "" : "ab";
    }
  }

  private static DataBuffer buffer(ServerHttpResponse response, String text) {
    return response.bufferFactory().wrap(text.getBytes(UTF_8));
  }

  private static Http.Reply serve(Function<ServerHttpResponse, Mono<Void>> handler) {
    DisposableServer server =
        HttpServer.create()
            .host("127.0.0.1")
            .handle(
                new ReactorHttpHandlerAdapter(
                    (request, response) ->
                        handler.apply(new DirectResponse((AbstractServerHttpResponse) response))))
            .bindNow();
    try {
      return Http.to(server.port()).get("/");
    } finally {
      server.disposeNow();
    }
  }

  private static void addStep(ServerHttpResponse response, String name, Mono<Void> result) {
    response.beforeCommit(
        () -> {
          String earlier = response.getHeaders().getFirst("X-Steps");
          response.getHeaders().set("X-Steps", earlier == null ? name : earlier + name);
          response.setRawStatusCode(432);
          return result;
        });
  }

  @ParameterizedTest
  @EnumSource
  void commitActionsRunOnceAndInOrder(Body body) {
    Mono<Void> later = Mono.<Void>empty().publishOn(Schedulers.parallel());
    for (Mono<Void> second : List.of(Mono.<Void>empty(), later)) {
      Http.Reply reply =
          serve(
              response -> {
                addStep(response, "1", Mono.empty());
                addStep(response, "2", second);
                addStep(response, "3", Mono.empty());
                return body.writeTo(response);
              });

      assertThat(reply.status()).isEqualTo(432);
      assertThat(reply.header("X-Steps")).isEqualTo("123");
      assertThat(reply.text()).isEqualTo(body.text());
    }
  }

  @ParameterizedTest
  @EnumSource
  void cookiesAreSent(Body body) {
    Http.Reply reply =
        serve(
            response -> {
              addStep(response, "1", Mono.empty());
              response.addCookie(ResponseCookie.from("a", "b").build());
              return body.writeTo(response);
            });

    assertThat(reply.header("Set-Cookie")).isEqualTo("a=b");
    assertThat(reply.header("X-Steps")).isEqualTo("1");
  }

  @ParameterizedTest
  @EnumSource
  void anErrorCanBeSentAfterACommitActionHasFailed(Body body) {
    Http.Reply reply =
        serve(
            response -> {
              response.beforeCommit(
                  () -> {
                    throw new IllegalStateException();
                  });
              return body.writeTo(response)
                  .onErrorResume(
                      failure -> {
                        response.setStatusCode(HttpStatus.BAD_GATEWAY);
                        return response.writeWith(Mono.just(buffer(response, "failed")));
                      });
            });

    assertThat(reply.status()).isEqualTo(502);
    assertThat(reply.text()).isEqualTo("failed");
  }

  @Test
  void aCommittedResponseCannotBeChanged() {
    List<Object> afterCommit = new CopyOnWriteArrayList<>();
    Http.Reply reply =
        serve(
            response -> {
              response.setComplete().subscribe();
              NettyDataBuffer late = (NettyDataBuffer) buffer(response, "late");
              response.writeWith(Mono.just(late)).subscribe();
              afterCommit.add(response.isCommitted());
              afterCommit.add(response.setStatusCode(HttpStatus.BAD_GATEWAY));
              afterCommit.add(late.isAllocated());
              return Mono.empty();
            });

    assertThat(afterCommit).containsExactly(true, false, false);
    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.text()).isEmpty();
  }
}
