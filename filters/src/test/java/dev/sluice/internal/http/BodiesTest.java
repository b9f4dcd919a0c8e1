package dev.sluice.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.BodyBudget.Verdict;
import dev.sluice.internal.http.RequestBody.Streamed;
import dev.sluice.internal.http.RequestBody.Whole;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.AbstractServerHttpRequest;
import org.springframework.http.server.reactive.SslInfo;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;
import org.springframework.mock.web.server.MockServerWebExchange;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.test.publisher.TestPublisher;
import reactor.test.scheduler.VirtualTimeScheduler;

class BodiesTest {
  private static final int KB = 1024;

  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final List<ByteBuf> sent = new ArrayList<>();

  /** Room for 128 KB, and for four unfinished uploads. */
  private final Bodies bodies = new Bodies(200 * KB, 128 * KB, new Time(clock));

  /** An upload through {@link Bodies#readAhead}, to an upstream that never answers. */
  private final class Client {
    final TestPublisher<DataBuffer> socket = TestPublisher.create();
    final Disposable call;
    @Nullable RequestBody forwarded;
    int refusedWith;

    Client() {
      call =
          bodies
              .readAhead(
                  post(socket.flux()),
                  body -> Mono.never().doOnSubscribe(subscription -> forwarded = body))
              .subscribe(
                  null,
                  failure -> refusedWith = ((RefusalException) failure).problem().status().value());
    }

    Client send(int bytes) {
      ByteBuf chunk = Unpooled.buffer(bytes).writeZero(bytes);
      sent.add(chunk);
      socket.next(new NettyDataBufferFactory(UnpooledByteBufAllocator.DEFAULT).wrap(chunk));
      return this;
    }

    Flux<Integer> streamedSizes() {
      assertThat(forwarded).isInstanceOf(Streamed.class);
      return forwarded instanceof Streamed streamed
          ? streamed.chunks().map(BodiesTest::consume)
          : Flux.empty();
    }
  }

  private static ServerWebExchange post(Flux<DataBuffer> body) {
    return MockServerWebExchange.from(MockServerHttpRequest.post("/"))
        .mutate()
        .request(new Post(body))
        .build();
  }

  /** Spring's mock throws when it is asked for the server's own request. */
  private static final class Post extends AbstractServerHttpRequest {
    private final Flux<DataBuffer> body;

    Post(Flux<DataBuffer> body) {
      super(HttpMethod.POST, URI.create("/"), null, new HttpHeaders());
      this.body = body;
    }

    @Override
    public Flux<DataBuffer> getBody() {
      return body;
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The signature is Spring's.
    public <T> T getNativeRequest() {
      return (T) this;
    }

    @Override
    protected MultiValueMap<String, HttpCookie> initCookies() {
      return new LinkedMultiValueMap<>();
    }

    @Override
    protected @Nullable SslInfo initSslInfo() {
      return null;
    }
  }

  private static int consume(DataBuffer buffer) {
    int size = buffer.readableByteCount();
    DataBufferUtils.release(buffer);
    return size;
  }

  @AfterEach
  void nothingLeaks() {
    assertThat(sent).allMatch(chunk -> chunk.refCnt() == 0);
  }

  @Test
  void bodiesShareTheMemoryUntilTheirLastHolderLetsGo() {
    BodyBudget first = bodies.newBudget();
    assertThat(first.add(140 * KB)).isEqualTo(Verdict.FITS);
    first.retain();
    first.release();
    assertThat(bodies.newBudget().add(50 * KB)).isEqualTo(Verdict.NO_ROOM);
    assertThat(bodies.newBudget().add(10 * KB)).as("a small one").isEqualTo(Verdict.FITS);

    first.release();
    assertThat(bodies.newBudget().add(140 * KB)).isEqualTo(Verdict.FITS);
  }

  @Test
  void oneBodyHasALimitOfItsOwn() {
    assertThat(bodies.newBudget().add(200 * KB + 1)).isEqualTo(Verdict.TOO_LARGE);
  }

  @Test
  void aBodyOf64KbIsReadWholeAndChargedUntilTheCallEnds() {
    Client client = new Client().send(60 * KB).send(4 * KB);
    assertThat(client.forwarded).isNull();
    client.socket.complete();
    assertThat(client.forwarded)
        .isInstanceOfSatisfying(
            Whole.class, whole -> assertThat(whole.body().size()).isEqualTo(64 * KB));

    assertThat(bodies.newBudget().add(140 * KB)).isEqualTo(Verdict.NO_ROOM);
    client.call.dispose();
    assertThat(bodies.newBudget().add(140 * KB)).isEqualTo(Verdict.FITS);
  }

  @Test
  void aLargerBodyStreamsAtTheReadersPaceAndOutlastsTheCall() {
    Client client = new Client().send(60 * KB).send(5 * KB);
    StepVerifier.create(client.streamedSizes(), 2)
        .expectNext(60 * KB, 5 * KB)
        .then(() -> client.socket.assertMaxRequested(0))
        .then(client.call::dispose)
        .thenRequest(1)
        .then(() -> client.send(7).socket.complete())
        .expectNext(7)
        .verifyComplete();
  }

  @Test
  void aStreamThatBrokeOffBeforeItWasReadFails() {
    Client client = new Client().send(65 * KB);
    client.socket.error(new IllegalStateException("reset"));
    StepVerifier.create(client.streamedSizes()).expectNext(65 * KB).verifyErrorMessage("reset");
  }

  @Test
  void aStreamThatNobodyReadsIsCancelled() {
    Client client = new Client().send(65 * KB);
    client.call.dispose();
    client.socket.assertCancelled();
  }

  @Test
  void aBodyThatFindsNoRoomStreams() {
    assertThat(bodies.newBudget().add(140 * KB)).isEqualTo(Verdict.FITS);
    assertThat(new Client().send(30 * KB).forwarded).isInstanceOf(Streamed.class);
  }

  @Test
  void theSlowestUploadMakesRoomNotTheOldestOrTheNewest() {
    Client steady = new Client().send(20 * KB);
    clock.advanceTimeBy(Duration.ofMillis(100));
    Client trickling = new Client().send(63 * KB);
    clock.advanceTimeBy(Duration.ofMillis(500));
    steady.send(43 * KB);
    trickling.send(1);
    Client newest = new Client().send(63 * KB);
    clock.advanceTime();

    assertThat(List.of(steady.refusedWith, trickling.refusedWith, newest.refusedWith))
        .containsExactly(0, 408, 0);
    trickling.socket.assertCancelled();
    newest.socket.complete();
    assertThat(newest.forwarded).isInstanceOf(Whole.class);
  }

  @Test
  void aClientThatHungUpBeforeItsUploadBeganTakesNoPlace() {
    Client stalled = new Client().send(10);
    clock.advanceTimeBy(Duration.ofSeconds(1));
    for (int i = 0; i < 10; i++) {
      hangUpAtOnce(Flux.never());
    }
    clock.advanceTime();
    assertThat(stalled.refusedWith).isZero();
  }

  @Test
  void aResetAfterTheHangUpIsNotLogged() {
    List<Throwable> logged = new ArrayList<>();
    Hooks.onErrorDropped(logged::add);
    try {
      hangUpAtOnce(Flux.error(new IOException("Connection reset by peer")));
    } finally {
      Hooks.resetOnErrorDropped();
    }
    assertThat(logged).isEmpty();
  }

  private void hangUpAtOnce(Flux<DataBuffer> socket) {
    bodies
        .readAhead(post(socket), body -> Mono.never())
        .subscribe(null, null, null, Subscription::cancel);
  }

  @Test
  void smallUploadsThatStallAreBoundedInNumber() {
    List<Client> clients =
        Stream.generate(() -> new Client().send(10))
            .peek(client -> clock.advanceTimeBy(Duration.ofSeconds(1)))
            .limit(6)
            .toList();
    assertThat(clients)
        .extracting(client -> client.refusedWith)
        .containsExactly(408, 408, 0, 0, 0, 0);
  }
}
