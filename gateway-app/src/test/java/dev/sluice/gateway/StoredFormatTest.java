package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import tools.jackson.databind.JsonNode;

/**
 * What a release stored opens whole in every later one. The fixture of a released format is never
 * changed: a new format gets a file of its own, and a migration that keeps this test passing.
 */
class StoredFormatTest extends ServiceTest {
  private static final String RUN_UNESCAPED =
      """
      for i, word in ipairs(ARGV) do
        ARGV[i] = word:gsub('%%(%x%x)', function(hex) return string.char(tonumber(hex, 16)) end)
      end
      return redis.call(unpack(ARGV))\
      """;

  static Routes routes(Upstream upstream) {
    return Routes.to(upstream)
        .add("/api/**", perUser("1/3660day burst 10, 20/3660day sliding-window", "show-key: true"))
        .add("/pay/**", "Idempotency")
        .add("/hook/**", "Defer");
  }

  @AutoClose private final RedisServer redis = restored("format-v1.txt", "format-v1-customers.txt");

  @AutoClose
  private final TestGateway gateway =
      start(routes(upstream).add("/any/**", "Authenticate"), redis.settings(), SECRET, ADMIN);

  private static RedisServer restored(String... fixtures) {
    RedisServer server = RedisServer.start();
    Stream.of(fixtures).forEach(fixture -> restore(fixture, server));
    return server;
  }

  private static void restore(String fixture, RedisServer server) {
    try {
      new ClassPathResource(fixture)
          .getContentAsString(UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .forEach(
              line ->
                  server.cli(
                      Stream.concat(
                              Stream.of("eval", RUN_UNESCAPED, "0"), Stream.of(line.split(" ", -1)))
                          .toArray()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void counts() {
    assertThat(
            read(gateway, "limits/api?key=ann")
                .get("limits")
                .valueStream()
                .map(limit -> limit.get("remaining").asInt()))
        .containsExactly(6, 16);
    assertThat(admitted(gateway, 9, "/api/x", "X-User", "ann")).isEqualTo(6);
  }

  @Test
  void consumers() {
    JsonNode listed = read(gateway, "consumers").get("consumers").get(0);
    assertThat(listed.get("plan").asString()).isEqualTo("pro");
    assertThat(listed.at("/claims/org").asString()).isEqualTo("acme");
    assertThat(admitted(gateway, 1, "/any/x", "X-Api-Key", "sluice_key-of-cat")).isEqualTo(1);
  }

  @Test
  void usage() {
    JsonNode row = read(gateway, "usage?period=2027-01&user=cat").get("usage").get(0);
    assertThat(Stream.of("requests", "cost", "refused").map(count -> row.get(count).asInt()))
        .containsExactly(15, 300, 4);
  }

  @Test
  void overrides() {
    assertThat(read(gateway, "overrides/api?key=bob").get("key").asString()).isEqualTo("bob");
    assertThat(admitted(gateway, 9, "/api/x", "X-User", "bob")).isEqualTo(2);
  }

  @Test
  void theLeaderboard() {
    assertThat(
            read(gateway, "top?period=2026-12-31T09")
                .get("consumers")
                .get(0)
                .get("requests")
                .asInt())
        .isEqualTo(4);
  }

  @Test
  void idempotencyRecords() {
    Http.Reply replay =
        gateway
            .http()
            .post(
                "/pay/1?status=201&echo&h.X-Receipt=7",
                "{\"sum\":5}",
                "Idempotency-Key",
                "order-1");
    assertThat(List.of(replay.status(), replay.text(), replay.header("X-Receipt")))
        .containsExactly(201, "{\"sum\":5}", "7");
    assertThat(upstream.visits("/pay")).isEmpty();
    assertProblem(gateway.http().post("/pay/2", "{}", "Idempotency-Key", "order-1"), 422);
  }

  @Test
  void jobsAndDeadLetters() {
    await().until(() -> !upstream.visits("/hook/waiting").isEmpty());
    Upstream.Visit delivery = upstream.visits("/hook/waiting").get(0);
    assertThat(delivery.header("X-Trace")).isEqualTo("abc");
    assertThat(new String(delivery.body(), UTF_8)).isEqualTo("{\"to\":\"ann\"}");
    assertThat(read(gateway, "jobs?state=dead").at("/jobs/0/path").isNull()).isTrue();
    assertThat(read(gateway, "jobs?state=dead").get("jobs").get(0).get("failure").asString())
        .isEqualTo("the upstream answered 400");
  }
}
