package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.internal.admission.AdmissionQueues;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RawClient;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The arguments {@code when}, {@code wait} and {@code label}. */
class LimitOptionsTest extends ServiceTest {
  private static final String NEVER = "0/s";

  @AutoClose private final RedisServer redis = RedisServer.start();

  @AutoClose
  private final TestGateway gateway =
      start(
          Routes.to(upstream)
              .add("/string", limit(NEVER, "when: Method=POST,PUT, Header=X-Id,\\d{1,3}"))
              .add("/flow", limit(NEVER, "when: [Method=post, PUT, Header=X-Id]"))
              .add("/list", limit(NEVER, "when:\n  - Method=POST, PUT\n  - Header=X-Id, 12"))
              .add(
                  "/long",
                  limit(
                      NEVER,
                      "when:\n  - {name: Method, args: {methods: [POST, PUT]}}\n"
                          + "  - {name: Header, args: {header: X-Id, regexp: '\\d{1,3}'}}"))
              .add("/path/**", "StripPrefix=1", limit(NEVER, "when: Path=/path/admin/*"))
              .add(
                  "/vars/{id}/{part}",
                  limit("9/day", "when:\n  - Path=/vars/{part}/{id}\n  - Host={id}.**"),
                  "SetPath=/vars/{id}")
              .add("/host", limit(NEVER, "when: Host=*.Example.com"))
              .add("/local", limit(NEVER, "when: RemoteAddr=127.0.0.0/8, ::1"))
              .add("/far", limit(NEVER, "when: RemoteAddr=192.0.2.0/24"))
              .add("/body", limit("9/day", "key: body:/id", "when: Method=PUT"))
              .add(
                  "/split",
                  limit("2/day", "when: Method=GET", "label: reads"),
                  limit("1/day", "when: Method=POST", "label: writes", "name: split-writes"))
              .add("/slots", Routes.filter("ConcurrencyLimit", "max: 1", "when: Method=POST"))
              .add("/paced", limit("20/s burst 1", "wait: 10s", "ban: 1/min for 1h"))
              .add("/shadow", limit("1/min", "wait: 5min", "shadow: true"))
              .add("/slow", limit("9/day"), limit("1/min", "wait: 90s", "name: slow-wait"))
              .add("/once", "Idempotency", limit("1/min", "wait: 90s"))
              .add("/leaky", limit("9/day"), limit("3/min leaky-bucket", "name: leaky-pace")),
          redis.settings(),
          SECRET,
          ADMIN);

  private final Http http = gateway.http();

  private int statusOf(String method, String target, String... headers) throws IOException {
    try (RawClient client = new RawClient(gateway.url())) {
      return client.send(method, target, headers).readStatus();
    }
  }

  private void awaitWaiting(int requests) {
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> gateway.bean(AdmissionQueues.class).size() == requests);
  }

  private void awaitRemaining(String name, int tokens) {
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(
            () ->
                read(gateway, "limits/" + name + "?key=127.0.0.1").get("remaining").asInt()
                    == tokens);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/string", "/flow", "/list", "/long"})
  void everyWayToWriteItMeansTheSame(String path) throws IOException {
    assertThat(statusOf("POST", path, "X-Id: 12")).isEqualTo(429);
    assertThat(statusOf("PUT", path, "X-Id: 12")).isEqualTo(429);
    assertThat(statusOf("GET", path, "X-Id: 12")).isEqualTo(200);
    assertThat(statusOf("PUT", path)).isEqualTo(200);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "admin/x",
        "ADMIN/x",
        "admin/x/",
        "admin%2Fx",
        "%61dmin/x",
        "admin;a/x",
        "admin%5Cx",
        "admin/a%2Fb",
        "admin/x?a=/b"
      })
  void noSpellingOfAPathSlipsPast(String rest) throws IOException {
    assertThat(statusOf("GET", "/path/" + rest)).isEqualTo(429);
    assertThat(statusOf("GET", "/path/x" + rest)).isEqualTo(200);
  }

  @Test
  void norOfAMethodOrHostOrAddress() throws IOException {
    assertThat(statusOf("Post", "/flow", "X-Id: 1")).isIn(400, 429);
    for (String host : List.of("a.example.com", "A.EXAMPLE.com:8080", "a.example.com.")) {
      String request = "GET /host HTTP/1.1\nHost: " + host + "\nConnection: close\n\n";
      assertThat(RawClient.statuses(RawClient.exchange(gateway, request))).containsExactly(429);
    }
    assertThat(statusOf("GET", "/host")).isEqualTo(200);
    assertThat(statusOf("GET", "/local", "X-Forwarded-For: 192.0.2.1")).isEqualTo(429);
    assertThat(statusOf("GET", "/far", "X-Forwarded-For: 192.0.2.1")).isEqualTo(200);
  }

  @Test
  void theRouteKeepsItsVariables() {
    assertThat(http.get("/vars/7/photo").header("RateLimit")).contains("per_day");
    assertThat(upstream.visits("/vars"))
        .extracting(Upstream.Visit::path)
        .containsExactly("/vars/7");
  }

  @Test
  void aFilterThatDoesNotActReadsNoBodyAndWritesNoHeader() {
    String[] json = {"Content-Type", "application/json"};
    Http.Reply reply = http.post("/body", "{broken", json);
    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.header("RateLimit")).isNull();
    assertProblem(http.send("PUT", "/body", "{broken".getBytes(UTF_8), json), 400);
  }

  @Test
  void readsAndWritesHaveTheirOwnCountsAndLabels() {
    assertThat(http.post("/split", "").header("RateLimit-Policy"))
        .isEqualTo("\"writes_per_day\";q=1;w=86400");
    assertThat(json(http.post("/split", "")).at("/violated-policies/0").asString())
        .isEqualTo("writes_per_day");
    assertThat(http.get("/split").header("RateLimit")).startsWith("\"reads_per_day\";r=1;");

    admin(gateway, "POST", "overrides/split-writes?key=127.0.0.1", "{\"limits\": \"5/day\"}");
    assertThat(http.post("/split", "").header("X-RateLimit-Remaining")).isEqualTo("3");
    assertThat(admitted(gateway, 3, "/split")).isEqualTo(1);
    assertThat(http.send("HEAD", "/split", new byte[0]).status()).isEqualTo(429);
  }

  @Test
  void slotsAreTakenOnlyWhenItHolds() {
    try (Http.Pending holder = hold(gateway, "/slots?gate=slots")) {
      assertThat(http.post("/slots", "").status()).isEqualTo(429);
      assertThat(http.get("/slots").status()).isEqualTo(200);
      upstream.open("slots");
      assertThat(holder.reply().status()).isEqualTo(200);
    }
  }

  @Test
  void waitingCountsOnceAndEarnsNoBan() {
    assertThat(Crowd.tally(Crowd.run(8, 8, i -> http.post("/paced", "{}"))))
        .isEqualTo(Map.of(200, 8));
    String decisions = "sluice_ratelimit_decisions_total{outcome=\"%s\",route=\"paced\"";
    assertThat(metric(gateway, decisions.formatted("admitted"))).isEqualTo(8);
    assertThat(metric(gateway, decisions.formatted("refused"))).isZero();
  }

  @Test
  void shadowWaitsForNothing() {
    assertThat(admitted(gateway, 3, "/shadow")).isEqualTo(3);
  }

  @Test
  void aHangUpCostsNothingAlsoWithAnUnreadBody() throws IOException {
    assertThat(http.get("/slow").status()).isEqualTo(200);
    try (RawClient client = new RawClient(gateway.url())) {
      client.send("POST", "/slow", "Content-Length: 2");
      awaitWaiting(1);
      client.write("{}");
      Http.Reply behind = http.get("/slow");
      assertProblem(behind, 429);
      assertThat(Integer.valueOf(behind.header("Retry-After"))).isBetween(91, 120);
    }
    awaitWaiting(0);
    awaitRemaining("slow", 8);
  }

  @Test
  void aHangUpBehindIdempotencyFreesThePlaceAndTheKey() {
    assertThat(http.post("/once", "{}", "Idempotency-Key", "first").status()).isEqualTo(200);
    Http.Pending pending =
        http.begin("POST", "/once", "{}".getBytes(UTF_8), "Idempotency-Key", "second");
    awaitWaiting(1);
    pending.hangUp();
    awaitWaiting(0);

    admin(gateway, "DELETE", "limits/once?key=127.0.0.1");
    await().until(() -> http.post("/once", "{}", "Idempotency-Key", "second").status() == 200);
    assertThat(upstream.visits("/once")).hasSize(2);
  }

  @Test
  void aHangUpInALeakyBucketCostsNothing() {
    assertThat(http.get("/leaky").status()).isEqualTo(200);
    Http.Pending pending = http.begin("GET", "/leaky", null);
    awaitRemaining("leaky", 7);
    pending.hangUp();
    awaitRemaining("leaky", 8);
  }
}
