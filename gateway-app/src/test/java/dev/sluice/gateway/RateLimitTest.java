package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.internal.config.Time;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisCluster;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import reactor.core.scheduler.Schedulers;

/** What a client sees of RateLimit, over two gateways on a cluster. */
class RateLimitTest extends ServiceTest {
  @AutoClose private final RedisCluster cluster = RedisCluster.start(0);

  private final Routes routes =
      Routes.to(upstream)
          .add("/three/**", perUser("3/min"))
          .add("/many/**", perUser("300/day"))
          .add("/direct/**", perUser("50/day", "local-tier: false"))
          .add("/two/**", perUser("['100/10s burst 7', '2/day']"))
          .add("/both/**", limit("10/day", "key: route"), perUser("3/day"))
          .add("/retry/**", "Retry=2", perUser("2/day"))
          .add("/zero/**", "RateLimit=0/s")
          .add("/month/**", perUser("10000000/month"))
          .add("/a/**", perUser("3/h"))
          .add("/a.b/**", perUser("3/h"))
          .add("/c/**", perUser("3/h", "name: shared"))
          .add("/d/**", perUser("3/h", "name: shared"));

  private final Map<String, String> cors =
      Map.of(
          "spring.cloud.gateway.server.webflux.globalcors.cors-configurations.[/**].allowed-origins",
          "https://app.example");

  @AutoClose private final TestGateway first = start(routes, cluster.settings(), cors);
  @AutoClose private final TestGateway second = start(routes, cluster.settings(), cors);

  private Http either(int i) {
    return (i % 2 == 0 ? first : second).http();
  }

  @Test
  void headersGiveTheRemainingTokensAndWhenToRetry() {
    List<Http.Reply> replies = Crowd.run(4, 1, i -> either(i).get("/three/x", "X-User", "ann"));
    assertThat(replies)
        .extracting(reply -> reply.header("X-RateLimit-Remaining"))
        .containsExactly("2", "1", "0", "0");
    assertThat(replies.get(0).header("RateLimit-Policy")).isEqualTo("\"per_min\";q=3;w=60");
    assertThat(replies.get(0).header("RateLimit")).isEqualTo("\"per_min\";r=2;t=20;a=2;w=20");

    Http.Reply refused = replies.get(3);
    assertProblem(refused, 429);
    assertThat(json(refused).get("type").asString()).endsWith("#quota-exceeded");
    long wait = Long.parseLong(refused.header("Retry-After"));
    assertThat(wait).isBetween(10L, 20L);
    assertThat(Long.parseLong(refused.header("X-RateLimit-Reset")))
        .isCloseTo(Instant.now().getEpochSecond() + wait, Offset.offset(3L));
    assertThat(upstream.visits("/three/x")).hasSize(3);
  }

  @ParameterizedTest
  @CsvSource({"/many/x, 300", "/direct/x, 50"})
  void admitsExactlyTheLimitOverBothGateways(String path, int limit) {
    List<Http.Reply> replies = Crowd.run(2 * limit, 8, i -> either(i).get(path, "X-User", "ann"));
    assertThat(Crowd.tally(replies)).isEqualTo(Map.of(200, limit, 429, limit));
  }

  @Test
  void aRefusalDescribesOnlyTheLimitsThatRefused() {
    Http.Reply passed = first.http().get("/two/x", "X-User", "ann");
    assertThat(passed.header("RateLimit-Policy"))
        .isEqualTo("\"per_10s\";q=100;w=10, \"per_day\";q=2;w=86400");
    assertThat(passed.header("X-RateLimit-Limit")).isEqualTo("2");

    first.http().get("/two/x", "X-User", "ann");
    Http.Reply refused = first.http().get("/two/x", "X-User", "ann");
    assertThat(json(refused).get("violated-policies")).hasToString("[\"per_day\"]");
    assertThat(refused.header("RateLimit"))
        .startsWith("\"per_day\";r=0;t=43")
        .doesNotContain("per_10s");
  }

  @Test
  void anEarlierFilterIsRefundedWhenALaterOneRefuses() {
    assertThat(admitted(first, 30, "/both/x", "X-User", "a")).isEqualTo(3);
    assertThat(first.http().get("/both/x", "X-User", "a").header("RateLimit"))
        .startsWith("\"per_day_2\"");
    assertThat(Stream.of("b", "c", "d").map(user -> admitted(first, 3, "/both/x", "X-User", user)))
        .containsExactly(3, 3, 1);
  }

  @Test
  void aRequestIsChargedOnceBehindRetry() {
    Http.Reply failed = first.http().get("/retry/x?status=500", "X-User", "ann");
    assertThat(upstream.visits("/retry")).hasSize(3);
    assertThat(failed.headers("X-RateLimit-Remaining")).containsExactly("1");
  }

  @Test
  void thereIsNoRetryAfterWhereWaitingCannotHelp() {
    Http.Reply refused = first.http().get("/zero/x");
    assertProblem(refused, 429);
    assertThat(refused.header("Retry-After")).isNull();
    assertThat(refused.header("X-RateLimit-Reset")).isNull();
  }

  @Test
  void largeRemaindersAreExact() {
    assertThat(first.http().get("/month/x", "X-User", "ann").header("X-RateLimit-Remaining"))
        .isEqualTo("9999999");
  }

  @Test
  void routesShareACountOnlyByName() {
    assertThat(admitted(first, 4, "/a/x", "X-User", "b.c")).isEqualTo(3);
    assertThat(admitted(first, 4, "/a.b/x", "X-User", "c")).isEqualTo(3);
    assertThat(admitted(first, 4, "/a/x", "X-User", "c")).isEqualTo(3);
    assertThat(
            admitted(first, 3, "/c/x", "X-User", "c") + admitted(second, 3, "/d/x", "X-User", "c"))
        .isEqualTo(3);
  }

  @Test
  void valuesReachRedisOnlyAsDigestsUnderKeysThatExpire() {
    for (String user : List.of("}secret", "{secret}", "{}secret")) {
      assertThat(admitted(first, 4, "/three/y", "X-User", user)).isEqualTo(3);
    }
    assertThat(cluster.keys())
        .allMatch(
            key ->
                key.matches("sluice:v1:(gateways|g:.*gateways}|r:[\\w-]{18}|[bnh]:\\{top}[\\w-]+)"))
        .noneMatch(key -> cluster.masterOf(key).cli("ttl", key).equals("-1"));
  }

  @Test
  void theUpstreamsOwnFieldsAreKeptOrReplacedButNeverDoubled() {
    Http.Reply reply =
        first
            .http()
            .get(
                "/three/z?h.RateLimit=%22up%22%3Br%3D9&h.X-RateLimit-Limit=99",
                "X-User", "upstream");
    assertThat(reply.headers("RateLimit"))
        .singleElement()
        .asString()
        .startsWith("\"up\";r=9, \"per_min\"");
    assertThat(reply.headers("X-RateLimit-Limit")).containsExactly("3");
  }

  @Test
  void browsersMayReadARefusalAndTheirPreflightsAreFree() {
    String[] preflight = {"Origin", "https://app.example", "Access-Control-Request-Method", "GET"};
    assertThat(first.http().send("OPTIONS", "/zero/x", null, preflight).status()).isEqualTo(200);

    Http.Reply refused = first.http().get("/zero/x", "Origin", "https://app.example");
    assertThat(refused.header("Access-Control-Allow-Origin")).isEqualTo("https://app.example");
    assertThat(refused.header("Access-Control-Expose-Headers"))
        .contains("RateLimit-Policy", "Retry-After");
  }

  @Test
  void aGatewayThatStopsReturnsItsTokensWhateverItsClockSays() {
    Time dayAhead =
        new Time(
            Schedulers.parallel(),
            InstantSource.offset(InstantSource.system(), Duration.ofDays(1)));
    SpringApplication application = SluiceApplication.application();
    application.addInitializers(
        context -> context.getBeanFactory().registerSingleton("time", dayAhead));
    try (TestGateway third = TestGateway.start(application, routes.yaml(), cluster.settings())) {
      assertThat(admitted(first, 1, "/many/y", "X-User", "bob")).isEqualTo(1);
      assertThat(admitted(third, 29, "/many/y", "X-User", "bob")).isEqualTo(29);
    }
    assertThat(second.http().get("/many/y", "X-User", "bob").header("X-RateLimit-Remaining"))
        .isEqualTo("269");
  }
}
