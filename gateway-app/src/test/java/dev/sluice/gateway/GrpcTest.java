package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A grpc-java client and server, with the gateway between them. */
class GrpcTest extends ServiceTest {
  private static final MethodDescriptor.Marshaller<String> TEXT =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(String text) {
          return new ByteArrayInputStream(text.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream in) {
          try {
            return new String(in.readAllBytes(), UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  private static final MethodDescriptor<String, String> ECHO = method("shop/Echo");

  private final BlockingQueue<String> serverEvents = new LinkedBlockingQueue<>();

  @AutoClose("shutdownNow")
  private final Server server = serve();

  @AutoClose
  private final TestGateway gateway =
      start(
          Routes.to("h2c://127.0.0.1:" + server.getPort())
              .add("/shop/**", "ConcurrencyLimit=100")
              .metadata("response-timeout: 200ms")
              .add("/limited/**", "RateLimit=0/s")
              .add("/private/**", "Authenticate")
              .addTo("h2c://127.0.0.1:" + Ports.free(), "/down/**"),
          MEMORY);

  @AutoClose("shutdownNow")
  private final ManagedChannel channel =
      Grpc.newChannelBuilder(gateway.url().substring(7), InsecureChannelCredentials.create())
          .build();

  private static MethodDescriptor<String, String> method(String name) {
    return MethodDescriptor.newBuilder(TEXT, TEXT)
        .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
        .setFullMethodName(name)
        .build();
  }

  private Server serve() {
    ServerServiceDefinition shop =
        ServerServiceDefinition.builder("shop")
            .addMethod(ECHO, ServerCalls.asyncBidiStreamingCall(this::echo))
            .build();
    try {
      return NettyServerBuilder.forAddress(
              new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
          .addService(shop)
          .build()
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private StreamObserver<String> echo(StreamObserver<String> replies) {
    return new StreamObserver<>() {
      private boolean failed;

      @Override
      public void onNext(String text) {
        failed = text.equals("fail");
        if (failed) {
          replies.onError(
              Status.NOT_FOUND.withDescription("no such é").asException(new Metadata()));
        } else {
          replies.onNext(text);
        }
      }

      @Override
      public void onError(Throwable failure) {
        serverEvents.add(Status.fromThrowable(failure).getCode().name());
      }

      @Override
      public void onCompleted() {
        if (!failed) {
          replies.onCompleted();
        }
      }
    };
  }

  private String unary(String name, String text) {
    return ClientCalls.blockingUnaryCall(
        channel, method(name), CallOptions.DEFAULT.withDeadlineAfter(10, TimeUnit.SECONDS), text);
  }

  private StreamObserver<String> stream(BlockingQueue<String> received) {
    return ClientCalls.asyncBidiStreamingCall(
        channel.newCall(ECHO, CallOptions.DEFAULT),
        new StreamObserver<>() {
          @Override
          public void onNext(String text) {
            received.add(text);
          }

          @Override
          public void onError(Throwable failure) {
            received.add(Status.fromThrowable(failure).getCode().name());
          }

          @Override
          public void onCompleted() {
            received.add("OK");
          }
        });
  }

  @Test
  void unaryCallsGetTheirOwnAnswers() {
    assertThat(Crowd.run(100, 10, i -> unary("shop/Echo", "call " + i).equals("call " + i)))
        .containsOnly(true);
    assertThat(unary("shop/Echo", "x".repeat(3_000_000))).hasSize(3_000_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"OK", "NOT_FOUND"})
  void aStreamFlowsBothWaysThroughASilenceAndEndsWithItsStatus(String status)
      throws InterruptedException {
    BlockingQueue<String> received = new LinkedBlockingQueue<>();
    StreamObserver<String> requests = stream(received);
    for (String text : List.of("one", "two")) {
      assertThat(received.poll(300, TimeUnit.MILLISECONDS)).isNull();
      requests.onNext(text);
      assertThat(received.poll(10, TimeUnit.SECONDS)).isEqualTo(text);
    }
    if (status.equals("OK")) {
      requests.onCompleted();
    } else {
      requests.onNext("fail");
    }
    assertThat(received.poll(10, TimeUnit.SECONDS)).isEqualTo(status);
  }

  @Test
  void aRefusedCallIsNoSuccessInTheHistogram() {
    assertThatThrownBy(() -> unary("limited/Echo", "x")).isInstanceOf(StatusRuntimeException.class);
    String count = "sluice_requests_seconds_count{route=\"limited\",status=\"";
    await().until(() -> metric(gateway, count + "4xx") > 0);
    assertThat(metric(gateway, count + "2xx")).isZero();
  }

  @Test
  void callsThatAreNotReadHoldNoOtherUp() {
    List<ClientCall<String, String>> unread =
        IntStream.range(0, 8).mapToObj(i -> channel.newCall(ECHO, CallOptions.DEFAULT)).toList();
    for (ClientCall<String, String> call : unread) {
      call.start(new ClientCall.Listener<>() {}, new Metadata());
      for (int i = 0; i < 4; i++) {
        call.sendMessage("x".repeat(1_000_000));
      }
    }
    assertThat(Crowd.run(20, 1, i -> unary("shop/Echo", "y".repeat(300_000)).length()))
        .containsOnly(300_000);
    unread.forEach(call -> call.cancel("done", null));
  }

  @Test
  void aCancelReachesTheServer() throws InterruptedException {
    BlockingQueue<String> received = new LinkedBlockingQueue<>();
    StreamObserver<String> requests = stream(received);
    requests.onNext("one");
    assertThat(received.poll(10, TimeUnit.SECONDS)).isEqualTo("one");
    serverEvents.clear();
    requests.onError(new CancellationException());
    assertThat(serverEvents.poll(10, TimeUnit.SECONDS)).isEqualTo("CANCELLED");
  }

  @ParameterizedTest
  @CsvSource({
    "shop/Echo, NOT_FOUND: no such é",
    "limited/Echo, RESOURCE_EXHAUSTED: The limit of 0/s",
    "private/Echo, UNAUTHENTICATED: The gateway has no API keys",
    "down/Echo, UNAVAILABLE: No connection",
    "nowhere/Echo, UNIMPLEMENTED: No route"
  })
  void aFailureArrivesAsAStatusAndAMessage(String name, String message) {
    assertThatThrownBy(() -> unary(name, "fail"))
        .isInstanceOf(StatusRuntimeException.class)
        .hasMessageStartingWith(message);
  }
}
