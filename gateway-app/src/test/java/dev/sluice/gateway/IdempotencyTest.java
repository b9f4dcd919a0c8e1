package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RedisCluster;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Idempotency on two gateways and a cluster. */
class IdempotencyTest extends ServiceTest {
  static final String KEY = "Idempotency-Key";
  private static final String REPLAYED = "Idempotent-Replayed";

  private final Routes routes =
      Routes.to(upstream)
          .add("/pay/**", "Idempotency")
          .add("/strict/**", "Idempotency=required")
          .add("/user/**", "Authenticate", "Idempotency")
          .add("/again/**", Routes.filter("Idempotency", "on-unknown: retry"))
          .add("/brief/**", Routes.filter("Idempotency", "max-hold: 200ms"))
          .add("/limited/**", "Idempotency", perUser("1/day"))
          .add("/counted/**", "RateLimit=100/day", "Idempotency", "AddResponseHeader=X-Later, yes")
          .addTo("http://127.0.0.1:" + Ports.free(), "/nowhere/**", "Idempotency");

  @AutoClose private final RedisCluster cluster = RedisCluster.start(0);

  @AutoClose
  private final TestGateway first = start(routes, cluster.settings(), AuthenticateTest.API_KEYS);

  @AutoClose
  private final TestGateway second = start(routes, cluster.settings(), AuthenticateTest.API_KEYS);

  private static void assertRefused(Http.Reply reply, int status, String type) {
    assertProblem(reply, status);
    assertThat(json(reply).get("type").asString()).endsWith(type);
  }

  @Test
  void aStormOfDuplicatesRunsEachKeyOnceAndNobodyGetsAnothersAnswer() {
    List<Http.Reply> replies =
        Crowd.run(
            400,
            40,
            i ->
                (i % 2 == 0 ? first : second)
                    .http()
                    .post("/pay/storm?echo", "{\"n\":" + i / 20 + "}", KEY, "storm-" + i / 20));

    assertThat(upstream.visits("/pay/storm"))
        .extracting(visit -> visit.header(KEY))
        .hasSize(20)
        .doesNotHaveDuplicates();
    for (int i = 0; i < replies.size(); i++) {
      if (replies.get(i).status() != 409) {
        assertThat(replies.get(i).text()).isEqualTo("{\"n\":" + i / 20 + "}");
      }
    }
  }

  @Test
  void aCompressedBodyAndItsHeadersReplayExactly() throws IOException {
    byte[] noise = new byte[200_000];
    new Random(1).nextBytes(noise);
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(zipped)) {
      out.write(noise);
    }
    String uri =
        "/pay/zip?echo&status=201&h.Content-Encoding=gzip&h.Link=a&h.Link=b&h.Set-Cookie=s%3D1";

    Http.Reply original = first.http().send("POST", uri, zipped.toByteArray(), KEY, "zip");
    Http.Reply replay = second.http().send("POST", uri, zipped.toByteArray(), KEY, "\"zip\"");

    assertThat(original.header("Set-Cookie")).isEqualTo("s=1");
    assertThat(original.header(REPLAYED)).isNull();
    assertThat(replay.status()).isEqualTo(201);
    assertThat(replay.bytes()).isEqualTo(zipped.toByteArray());
    assertThat(replay.header(REPLAYED)).isEqualTo("true");
    assertThat(replay.header("Content-Encoding")).isEqualTo("gzip");
    assertThat(replay.headers("Link")).containsExactly("a", "b");
    assertThat(replay.header("Set-Cookie")).isNull();
  }

  @Test
  void theResultIsKeptThoughTheClientHasGone() {
    String uri = "/pay/gone?gate=gone";
    hold(first, uri, KEY, "gone").hangUp();
    assertProblem(second.http().post(uri, "{}", KEY, "gone"), 409);

    upstream.open("gone");
    await().until(() -> second.http().post(uri, "{}", KEY, "gone").header(REPLAYED) != null);
    assertThat(upstream.visits("/pay/gone")).hasSize(1);
  }

  @Test
  void aKeyIsForOneRequestOfOneCaller() {
    first.http().post("/pay/one", "{}", KEY, "one", "Authorization", "Bearer a", "Cookie", "n=1");

    assertRefused(
        second.http().post("/pay/one", "{ }", KEY, "one", "Authorization", "Bearer a"),
        422,
        "key-reused");
    assertRefused(
        second.http().post("/pay/one?q", "{}", KEY, "one", "Authorization", "Bearer a"),
        422,
        "key-reused");
    assertRefused(
        second.http().post("/pay/one", "{}", KEY, "one", "Authorization", "Bearer b"),
        422,
        "other-credentials");
    assertRefused(second.http().post("/pay/one", "{}", KEY, "one"), 422, "other-credentials");
    assertThat(
            second
                .http()
                .post("/pay/one", "{}", KEY, "one", "Authorization", "Bearer a", "Cookie", "n=2")
                .header(REPLAYED))
        .isEqualTo("true");
  }

  @Test
  void verifiedUsersHaveKeysOfTheirOwn() {
    List<String> answers =
        Stream.of("ann", "bob", "ann", "bob")
            .map(
                user ->
                    first
                        .http()
                        .post("/user/x", "{}", KEY, "same", "X-Api-Key", "key-of-" + user)
                        .text())
            .toList();

    assertThat(answers.subList(0, 2)).doesNotHaveDuplicates().isEqualTo(answers.subList(2, 4));
    assertThat(upstream.visits("/user")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"500, 1", "400, 1", "204, 1", "401, 2", "429, 2"})
  void failuresAreKeptUnlessTheyAskForAnotherTry(int status, int runs) {
    for (TestGateway gateway : List.of(first, second)) {
      assertThat(
              gateway
                  .http()
                  .post("/pay/s" + status + "?status=" + status, "{}", KEY, "s" + status)
                  .status())
          .isEqualTo(status);
    }
    assertThat(upstream.visits("/pay/s" + status)).hasSize(runs);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/pay/head?reset=head", "/pay/body?reset=body", "/brief/x?gate=never"})
  void anUnknownOutcomeIsNotSentAgain(String uri) {
    assertThat(first.http().post(uri, "{}", KEY, uri).status()).isIn(502, 504);

    assertRefused(second.http().post(uri, "{}", KEY, uri), 502, "outcome-unknown");
    assertThat(upstream.visits(uri.replaceAll("\\?.*", ""))).hasSize(1);
  }

  @Test
  void unlessTheRouteSaysToRetry() {
    first.http().post("/again/x?reset=head", "{}", KEY, "k");
    second.http().post("/again/x?reset=head", "{}", KEY, "k");
    assertThat(upstream.visits("/again")).hasSize(2);
  }

  @Test
  void aRequestThatNeverLeftFreesItsKey() {
    for (TestGateway gateway : List.of(first, second)) {
      assertRefused(gateway.http().post("/nowhere/x", "{}", KEY, "k"), 502, "about:blank");
    }
    first.http().post("/limited/x", "{}", "X-User", "ann");
    assertProblem(first.http().post("/limited/x", "{}", KEY, "k", "X-User", "ann"), 429);
    assertThat(second.http().post("/limited/x", "{}", KEY, "k", "X-User", "bob").status())
        .isEqualTo(200);
  }

  @Test
  void aReplayPassesEarlierFiltersAndKeepsWhatLaterOnesAdded() {
    first.http().post("/counted/x", "{}", KEY, "k");
    Http.Reply replay = first.http().post("/counted/x", "{}", KEY, "k");

    assertThat(replay.header(REPLAYED)).isEqualTo("true");
    assertThat(replay.headers("X-RateLimit-Remaining")).containsExactly("98");
    assertThat(replay.headers("X-Later")).containsExactly("yes");
  }

  @Test
  void aLargeResultAndAStreamReachTheFirstCallerOnly() {
    assertThat(first.http().post("/pay/large?size=3000000", "{}", KEY, "large").bytes())
        .hasSize(3_000_000);
    assertProblem(second.http().post("/pay/large?size=3000000", "{}", KEY, "large"), 410);
    assertThat(upstream.visits("/pay/large")).hasSize(1);
  }

  @Test
  void badRequestsClaimNothing() {
    assertProblem(first.http().post("/strict/x", "{}"), 400);
    for (String key : List.of("", "\"\"", "\"open", "k".repeat(256))) {
      assertProblem(first.http().post("/strict/x", "{}", KEY, key), 400);
    }
    assertProblem(first.http().post("/strict/x", "{}", KEY, "a", KEY, "b"), 400);
    assertProblem(first.http().send("POST", "/strict/x", new byte[1_100_000], KEY, "k"), 413);
    assertThat(upstream.visits("/strict")).isEmpty();

    assertThat(first.http().post("/strict/x", "{}", KEY, "k").status()).isEqualTo(200);
    assertThat(first.http().get("/strict/x").status()).isEqualTo(200);
  }
}
