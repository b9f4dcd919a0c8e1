package dev.sluice.sdks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.openai.models.embeddings.EmbeddingCreateParams;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.demo.MockProvider;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.web.server.WebFilter;
import tools.jackson.databind.json.JsonMapper;

/** The official SDKs, through a gateway with a token budget, against the demo's mock provider. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SdksTest {
  private static final String KEY = "key-of-ann";

  @EnableAutoConfiguration
  static class Gateway {
    @Bean
    MeterRegistry registry() {
      return new SimpleMeterRegistry();
    }

    @Bean
    AtomicInteger arrivals() {
      return new AtomicInteger();
    }

    @Bean
    WebFilter countingArrivals(AtomicInteger arrivals) {
      return (exchange, chain) -> {
        arrivals.incrementAndGet();
        return chain.filter(exchange);
      };
    }
  }

  private final List<Headers> received = new CopyOnWriteArrayList<>();
  private final HttpServer provider;
  @AutoClose private final TestGateway gateway;
  private volatile Runnable betweenEvents = () -> {};
  private double tokensBefore;

  SdksTest() throws IOException, NoSuchAlgorithmException {
    MockProvider mock = new MockProvider(() -> betweenEvents.run());
    provider = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    provider.createContext(
        "/",
        exchange -> {
          received.add(exchange.getRequestHeaders());
          mock.handle(exchange);
        });
    provider.start();
    Routes routes =
        Routes.to("http://127.0.0.1:" + provider.getAddress().getPort())
            .add(
                "/large/**",
                "Authenticate",
                budget("1000000/day"),
                "AddRequestHeader=Authorization, Bearer provider-key")
            .add("/second/**", "Authenticate", budget("200/s burst 110"))
            .add("/month/**", "Authenticate", budget("120/month fixed-window"));
    String sha256 =
        HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(KEY.getBytes(UTF_8)));
    gateway =
        TestGateway.start(
            new SpringApplication(Gateway.class),
            routes.yaml(),
            Map.of(
                "sluice.store",
                "memory",
                "sluice.api-keys[0].user",
                "ann",
                "sluice.api-keys[0].sha256",
                sha256));
  }

  private static String budget(String limits) {
    return Routes.filter("RateLimit", "limits: " + limits, "cost: llm-tokens");
  }

  @BeforeEach
  void forgetEarlierCalls() {
    betweenEvents = () -> {};
    received.clear();
    gateway.bean(AtomicInteger.class).set(0);
    tokensBefore = tokens();
  }

  @AfterAll
  void stopProvider() {
    provider.stop(0);
  }

  private double tokens() {
    return gateway.bean(MeterRegistry.class).get("sluice.llm.tokens").counters().stream()
        .mapToDouble(Counter::count)
        .sum();
  }

  private void assertCharged(int tokens) {
    await()
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(() -> assertThat(tokens() - tokensBefore).isEqualTo(tokens));
  }

  private String url(String route) {
    return gateway.url() + "/" + route;
  }

  @ParameterizedTest
  @EnumSource
  void aCallIsSettledAndCarriesOnlyTheProvidersKey(Sdk sdk) {
    assertThat(sdk.ask(url("large"), KEY)).isEqualTo(MockProvider.SENTENCE);

    assertCharged(MockProvider.TOKENS_PER_CALL);
    assertThat(received.get(0).get("Authorization")).containsExactly("Bearer provider-key");
    assertThat(received.get(0).values().toString()).doesNotContain(KEY);
  }

  @Test
  void embeddingsCostTheirInput() {
    var request = EmbeddingCreateParams.builder().model("m").input("Hi").build();

    var answer = Sdk.openAi(url("large"), KEY).embeddings().create(request);

    assertCharged((int) answer.usage().promptTokens());
  }

  /** The provider stops in mid-stream until the client has the first word. */
  @ParameterizedTest
  @EnumSource
  void eventsArriveAsTheyAreSent(Sdk sdk) {
    CompletableFuture<Boolean> firstWord = new CompletableFuture<>();
    AtomicInteger sent = new AtomicInteger();
    betweenEvents =
        () -> {
          if (sent.incrementAndGet() == 3) {
            firstWord.completeOnTimeout(false, 10, TimeUnit.SECONDS).join();
          }
        };
    StringBuilder text = new StringBuilder();

    sdk.stream(
        url("large"),
        KEY,
        word -> {
          text.append(word);
          firstWord.complete(true);
        });

    assertThat(firstWord).isCompletedWithValue(true);
    assertThat(text).hasToString(MockProvider.SENTENCE);
    assertCharged(MockProvider.TOKENS_PER_CALL);
  }

  @ParameterizedTest
  @EnumSource
  void toolCallsAreIntact(Sdk sdk) {
    StringBuilder arguments = new StringBuilder();

    sdk.streamToolCall(url("large"), KEY, arguments::append);

    assertThat(arguments).hasToString(MockProvider.TOOL_ARGUMENTS);
    assertCharged(MockProvider.TOKENS_PER_CALL);
  }

  /** A single retry suffices only if it waits as long as it is told to. */
  @ParameterizedTest
  @EnumSource(names = {"OPENAI_CHAT", "ANTHROPIC"})
  void aShortRefusalIsRetriedAfterItsWait(Sdk sdk) {
    sdk.ask(url("large"), KEY); // so that no class has to be loaded while the debt is repaid
    var limiter = gateway.bean(RateLimiters.class).named("second", "200/s burst 110");
    limiter.refund(limiter.tryAcquireBlocking("ann", 1), -220);
    gateway.bean(AtomicInteger.class).set(0);

    assertThat(sdk.ask(url("second"), KEY)).isEqualTo(MockProvider.SENTENCE);

    assertThat(gateway.bean(AtomicInteger.class)).hasValue(2);
  }

  @ParameterizedTest
  @EnumSource
  void aUsedUpMonthIsNotRetriedAndShowsOurMessage(Sdk sdk) {
    gateway
        .bean(RateLimiters.class)
        .named("month", "120/month fixed-window")
        .tryAcquireBlocking("ann", 120);

    assertThatThrownBy(() -> sdk.ask(url("month"), KEY))
        .hasMessageContainingAll("429", "The limit of 120/month", "is used up");

    assertThat(gateway.bean(AtomicInteger.class)).hasValue(1);
    assertThat(received).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aWrongKeyShowsOurMessage(Sdk sdk) {
    var refusal = gateway.http().post("/large/v1/messages", "{}", "X-Api-Key", "sluice_wrong");
    String detail = JsonMapper.shared().readTree(refusal.bytes()).get("detail").asString();

    assertThatThrownBy(() -> sdk.ask(url("large"), "sluice_wrong"))
        .hasMessageContainingAll("401", detail);
  }
}
