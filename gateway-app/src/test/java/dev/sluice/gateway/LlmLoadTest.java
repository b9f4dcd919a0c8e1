package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RawClient;
import dev.sluice.testkit.RawUpstream;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Token budgets over three gateways. One has a heap of 160 MB, and ends if that runs out. */
class LlmLoadTest extends ServiceTest {
  private static final String TOKENS = "cost: llm-tokens";
  private static final String USAGE = "{\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":90}}";

  private final CompletableFuture<Boolean> released = new CompletableFuture<>();
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final RawUpstream provider = RawUpstream.start(this::answer);

  private final Routes routes =
      Routes.to(provider.url())
          .add("/v1/**", limit("1000000/day", TOKENS), "ConcurrencyLimit=100")
          .add("/model/**", limit("1000000/day", TOKENS, "key: body:/model"))
          .add("/small/**", perUser("1000/day fixed-window", TOKENS));

  @AutoClose
  private final GatewayProcess gateway =
      new GatewayProcess(
          GatewayProcess.program(SluiceApplication.class, "160m"),
          routes.yaml(),
          redis.settings(),
          Map.of("spring.cloud.gateway.server.webflux.httpclient.response-timeout", "50ms"));

  @AutoClose private final TestGateway second = start(routes, redis.settings());
  @AutoClose private final TestGateway third = start(routes, redis.settings());

  private void answer(RawUpstream.Request request) throws IOException {
    if (request.target().endsWith("/embeddings")) {
      request.pause(200);
      request.write(RawUpstream.ok("{}"));
    } else if (request.target().endsWith("/held")) {
      released.orTimeout(30, TimeUnit.SECONDS).join();
      request.write(RawUpstream.ok(USAGE));
    } else {
      request.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n");
    }
  }

  @BeforeAll
  void awaitTheProcess() {
    gateway.ready();
  }

  /** An image makes it exactly so long. */
  private static String prompt(int megabytes) {
    String template =
        "{\"stream\":true,\"messages\":[{\"image_url\":{\"url\":\"data:%s\"}}],\"model\":\"m\"}";
    return template.formatted("A".repeat(megabytes * 1024 * 1024 - template.length() + 2));
  }

  @Test
  void openStreamsDoNotKeepTheirPrompts() throws IOException {
    String prompt = prompt(32);
    List<RawClient> streams = new ArrayList<>();
    try {
      for (int i = 0; i < 5; i++) {
        RawClient stream = new RawClient(gateway.url());
        streams.add(stream);
        stream
            .send(
                "POST",
                (i < 4 ? "/v1" : "/model") + "/chat/completions",
                "Content-Length: " + prompt.length())
            .write(prompt);

        assertThat(stream.readStatus()).isEqualTo(200);
      }
    } finally {
      for (RawClient stream : streams) {
        stream.close();
      }
    }
  }

  @Test
  void theProviderMayOutlastTheGatewaysResponseTimeout() {
    Http.Reply reply = gateway.http().post("/v1/embeddings", "{}");

    assertThat(reply.status()).isEqualTo(200);
  }

  /** Each call uses its cap of 90, and 9 tokens of input, which are estimated as 7. */
  @Test
  void parallelCallersOvershootOnlyByTheErrorOfTheirEstimates() {
    String body = "{\"max_tokens\":90,\"messages\":[{\"role\":\"user\",\"content\":\"Hello!\"}]}";
    List<Http> fleet = List.of(gateway.http(), second.http(), third.http());
    fleet.get(0).post("/small/embeddings", body, "X-User", "warm-up");
    AtomicInteger refused = new AtomicInteger();
    CompletableFuture<List<Http.Reply>> replies =
        CompletableFuture.supplyAsync(
            () ->
                Crowd.run(
                    50,
                    50,
                    i -> {
                      Http.Reply reply =
                          fleet.get(i % 3).post("/small/held", body, "X-User", "ann");
                      refused.incrementAndGet();
                      return reply;
                    }));
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> provider.requests("/small/held").size() + refused.get() == 50);
    released.complete(true);

    Map<Integer, Integer> tally = Crowd.tally(replies.join());

    assertThat(tally).containsOnlyKeys(200, 429);
    assertThat(tally.get(200) * 99).isBetween(700, 1000 + tally.get(200) * 2);
  }
}
