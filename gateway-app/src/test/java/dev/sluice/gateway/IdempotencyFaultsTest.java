package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Idempotency when a gateway, Redis or the heap gives out. */
class IdempotencyFaultsTest extends ServiceTest {
  private static final String KEY = IdempotencyTest.KEY;

  private final Routes routes =
      Routes.to(upstream).add("/pay/**", Routes.filter("Idempotency", "lease: 1s"));

  @Test
  void aSmallHeapOutlastsAThousandLargeBodiesAndAKilledGatewaysKeyIsNotRunAgain() {
    try (RedisServer redis = RedisServer.start();
        GatewayProcess doomed = launch(routes, redis.settings());
        TestGateway other = start(routes, redis.settings())) {
      doomed.ready();
      byte[] megabyte = new byte[1 << 20];
      List<Http.Pending> crowd =
          Crowd.run(
              1_000,
              16,
              i ->
                  doomed
                      .http()
                      .begin("POST", "/pay/big?forget&gate=big", megabyte, KEY, "big" + i));
      upstream.open("big");
      // The slowest uploads are evicted with 408; when all are complete, a new one gets 503.
      assertThat(Crowd.tally(crowd.stream().map(Http.Pending::reply).toList()).keySet())
          .contains(200)
          .containsAnyOf(408, 503)
          .isSubsetOf(200, 408, 503);
      await()
          .until(
              () ->
                  doomed.http().send("POST", "/pay/after", megabyte, KEY, "after").status() == 200);

      String uri = "/pay/crash?gate=crash";
      try (Http.Pending ignored = doomed.http().begin("POST", uri, null, KEY, "crash")) {
        await().until(() -> !upstream.visits("/pay/crash").isEmpty());
        doomed.kill();
      }
      await()
          .until(() -> other.http().post(uri, "", KEY, "crash").text().contains("outcome-unknown"));
      assertThat(upstream.visits("/pay/crash")).hasSize(1);
    }
  }

  @Test
  void withoutRoomOrRedisNothingNewIsSentButResultsStillArrive() {
    try (RedisServer redis = RedisServer.start();
        TestGateway gateway = start(routes, redis.settings())) {
      gateway.http().post("/pay/old", "{}", KEY, "old");
      redis.cli("setrange", "ballast", 17_000_000, "x");
      redis.cli("config", "set", "maxmemory", "22mb");
      await()
          .until(
              () ->
                  gateway
                      .http()
                      .post("/pay/new", "{}", KEY, UUID.randomUUID().toString())
                      .text()
                      .contains("90%"));
      assertThat(gateway.http().post("/pay/old", "{}", KEY, "old").header("Idempotent-Replayed"))
          .isEqualTo("true");

      redis.cli("del", "ballast");
      await().until(() -> gateway.http().post("/pay/new", "{}", KEY, "room").status() == 200);
      Http.Pending running = hold(gateway, "/pay/running?gate=running", KEY, "running");
      redis.kill();
      assertProblem(gateway.http().post("/pay/down", "{}", KEY, "down"), 503);
      upstream.open("running");
      assertThat(running.reply().status()).isEqualTo(200);
      assertThat(upstream.visits("/pay/down")).isEmpty();
    }
  }

  @Test
  void ofTheRequestsAtALockOnlyTheOneThatWasSentIsUnknownWhenTheirGatewayDies() {
    Routes locked =
        Routes.to(upstream)
            .add(
                "/buy/**",
                Routes.filter("Idempotency", "lease: 3s"),
                Routes.filter("Lock", "key: route", "lease: 3s", "wait: 30s"));
    try (RedisServer redis = RedisServer.start();
        GatewayProcess doomed = launch(locked, redis.settings());
        TestGateway other = start(locked, redis.settings())) {
      IntFunction<Http.Pending> buy =
          i -> doomed.http().begin("POST", "/buy/" + i + "?gate=buy", null, KEY, "k" + i);
      doomed.ready();
      List<Http.Pending> requests = new ArrayList<>(List.of(buy.apply(0)));
      await().until(() -> !upstream.visits("/buy").isEmpty());
      IntStream.rangeClosed(1, 10).mapToObj(buy).forEach(requests::add);
      await().until(() -> redis.keys().stream().filter(key -> key.contains(":i:")).count() == 11);
      doomed.kill();
      requests.forEach(Http.Pending::close);
      upstream.open("buy");

      List<Integer> retries =
          Crowd.run(
              11,
              11,
              i ->
                  await()
                      .until(
                          () ->
                              other
                                  .http()
                                  .post("/buy/" + i + "?gate=buy", "", KEY, "k" + i)
                                  .status(),
                          status -> status != 409));
      assertThat(retries.get(0)).isEqualTo(502);
      assertThat(retries.subList(1, 11)).containsOnly(200);
      assertThat(upstream.visits("/buy")).hasSize(11);
    }
  }

  @Test
  void aCircuitBreakersFallbackIsNotTheUpstreamsResult() {
    String breaker = Routes.filter("CircuitBreaker", "name: pay", "fallbackUri: forward:/fallback");
    Routes guarded =
        Routes.to(upstream)
            .addTo("http://127.0.0.1:" + Ports.free(), "/unreached", "Idempotency", breaker)
            .add("/broken", "Idempotency", breaker)
            .add("/fallback");
    Map<String, String> timeLimit =
        Map.of("resilience4j.timelimiter.instances.pay.timeout-duration", "1s");
    try (TestGateway gateway = start(guarded, MEMORY, timeLimit)) {
      for (int i = 0; i < 2; i++) {
        Http.Reply reply = postUntilNotRunning(gateway, "/unreached");
        assertThat(reply.status()).isEqualTo(200);
        assertThat(reply.header("Idempotent-Replayed")).isNull();
      }
      assertThat(
              gateway
                  .http()
                  .post("/broken?sleep=1500", "{}", KEY, "k")
                  .header("Idempotent-Replayed"))
          .isNull();
      assertThat(postUntilNotRunning(gateway, "/broken?sleep=1500").text())
          .contains("outcome-unknown");
    }
  }

  /** A fallback reaches the client a moment before the key's record changes. */
  private static Http.Reply postUntilNotRunning(TestGateway gateway, String uri) {
    return await()
        .until(() -> gateway.http().post(uri, "{}", KEY, "k"), reply -> reply.status() != 409);
  }
}
