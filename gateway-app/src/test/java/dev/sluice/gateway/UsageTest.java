package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.FlakyLink;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** One gateway serves all the traffic and is stopped. Another reads the usage. */
class UsageTest extends ServiceTest {
  private static final String[] ANN = {"X-Api-Key", "key-of-ann"};
  private static final String[] BOB = {"X-Api-Key", "key-of-bob"};
  private static final String TOKENS = "settle: header:X-Tokens";

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final RedisServer counts = RedisServer.start();
  @AutoClose private final FlakyLink link = FlakyLink.to(redis.port());

  private final Routes routes =
      Routes.to(upstream)
          .add("/api/**", "Authenticate", limit("2/day", "name: api", "refund: 5xx"))
          .add(
              "/llm/**",
              "Authenticate",
              limit("9000/month", "name: llm", "cost: 500", TOKENS),
              limit("100/day", "name: llm"))
          .add("/retry/**", "Authenticate", "Retry=2", limit("9/day", "name: retry", "key: ip"))
          .add(
              "/shadow/**",
              "Authenticate=optional",
              limit("1/day", "name: shadowed", "shadow: true"))
          .add("/pay/**", "Authenticate", limit("9/day", "name: pay"), "Idempotency")
          .add("/me/**", "Authenticate", "ShowUsage");

  @AutoClose
  private final TestGateway reader =
      start(routes, link.settings(), ADMIN, SECRET, AuthenticateTest.API_KEYS);

  @BeforeAll
  void serveTrafficAndStop() {
    Map<String, String> separate = Map.of("sluice.rate-limit.redis-url", counts.url());
    try (TestGateway gateway =
        start(routes, redis.settings(), separate, SECRET, AuthenticateTest.API_KEYS)) {
      Http http = gateway.http();
      assertThat(http.get("/api/x?status=500", ANN).status()).isEqualTo(500);
      assertThat(admitted(gateway, 5, "/api/x", ANN)).isEqualTo(2);
      assertThat(admitted(gateway, 1, "/api/x", BOB)).isEqualTo(1);
      http.get("/llm/x?h.X-Tokens=19", ANN);
      http.get("/llm/x?h.X-Tokens=0", ANN);
      http.get("/retry/x?status=500", ANN);
      assertThat(upstream.visits("/retry/x")).hasSize(3);
      assertThat(admitted(gateway, 2, "/shadow/x", ANN)).isEqualTo(2);
      assertThat(admitted(gateway, 2, "/shadow/x")).isEqualTo(2);
      assertThat(http.get("/shadow/x?reset=head", BOB).status()).isEqualTo(502);
      assertThat(pay(http, "{}")).isEqualTo(200);
      assertThat(pay(http, "{\"other\": 1}")).isEqualTo(422);
      assertThat(http.get("/me/x", ANN).status()).isEqualTo(200);
    }
  }

  private static int pay(Http http, String body) {
    return http.post("/pay/x", body, with("Idempotency-Key", with("first", ANN))).status();
  }

  private static List<String> lines(JsonNode page) {
    return page.get("usage")
        .valueStream()
        .map(
            row ->
                String.join(
                    ",",
                    row.get("user").asString(),
                    row.get("name").asString(),
                    row.get("requests").asString(),
                    row.get("cost").asString(),
                    row.get("refused").asString()))
        .toList();
  }

  private Http.Reply csv(String query) {
    return reader
        .management()
        .get(
            "/actuator/sluice/usage" + query,
            "Authorization",
            "Bearer " + TOKEN,
            "Accept",
            "text/csv");
  }

  @Test
  void countsWhatWasAdmittedAfterRefundsAndSettlement() {
    JsonNode page = read(reader, "usage");

    assertThat(lines(page))
        .containsExactlyInAnyOrder(
            "ann,api,2,2,3",
            "ann,llm,2,19,0",
            "ann,pay,1,1,0",
            "ann,retry,1,1,0",
            "ann,shadow,2,2,0",
            "bob,api,1,1,0",
            "bob,shadow,1,1,0");
    assertThat(page.get("period").asString()).isEqualTo(YearMonth.now(ZoneOffset.UTC).toString());
    assertThat(page.get("next").isNull()).isTrue();
    assertThat(counts.keys()).isNotEmpty().noneMatch(key -> key.contains(":u:"));
  }

  @Test
  void pagesAndTheFileHaveTheSameRows() {
    List<String> paged = new ArrayList<>();
    JsonNode page = read(reader, "usage?limit=3&after=");
    paged.addAll(lines(page));
    while (!page.get("next").isNull()) {
      page = read(reader, "usage?limit=3&after=" + page.get("next").asString());
      paged.addAll(lines(page));
    }
    Http.Reply file = csv("");

    assertThat(paged).isEqualTo(lines(read(reader, "usage"))).isSorted();
    assertThat(file.text().lines().skip(1)).isEqualTo(paged);
    assertThat(file.header("Content-Type")).isEqualTo("text/csv;charset=UTF-8");
    assertThat(file.header("Content-Disposition")).startsWith("attachment; filename=\"usage-");
  }

  @Test
  void showsOneUsersDays() {
    JsonNode rows = read(reader, "usage?user=bob&by=day").get("usage");
    String day = rows.at("/0/days/0/day").asString();

    assertThat(rows).hasSize(2);
    assertThat(rows.at("/0/days/0/requests").asInt()).isEqualTo(1);
    assertThat(lines(read(reader, "usage?user=bob&period=" + day))).contains("bob,api,1,1,0");
    assertThat(csv("?user=bob&by=day").text()).contains("bob,api," + day + ",1,1,0");
    assertThat(lines(read(reader, "usage?period=2001-01"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "period=2027-13, period",
    "period=2027-02-30, period",
    "period=2027-1, period",
    "period=2027, period",
    "period=last-month, period",
    "after=ann, after",
    "after=a.b, after",
    "limit=0, limit",
    "limit=1001, limit",
    "limit=many, limit",
    "by=week, by",
    "usr=ann, usr"
  })
  void namesABadParameter(String query, String name) {
    Http.Reply reply = admin(reader, "GET", "usage?" + query);

    assertProblem(reply, 400);
    assertThat(json(reply).get("detail").asString()).contains("'" + name + "'");
  }

  @Test
  void aFileHasNoPages() {
    assertProblem(csv("?limit=5"), 400);
  }

  @Test
  void anExportThatCannotStartIsRefused() {
    link.cutAtReplyTo("u:{5}2002-01");
    Http.Reply reply = csv("?period=2002-01");
    awaitRedis();

    assertProblem(reply, 503);
    assertThat(reply.header("Content-Disposition")).isNull();
  }

  @Test
  void anExportThatFailsMidwayIsAborted() {
    redis.cli(
        "EVAL",
        """
        for i = 1000, 1999 do
          redis.call('HSET', KEYS[1], 'user' .. i .. '\\0api', ';1,1,1,0')
          redis.call('ZADD', KEYS[2], 0, 'user' .. i .. '\\0api')
        end\
        """,
        2,
        "sluice:v1:u:{0}2003-01",
        "sluice:v1:u:{0}2003-01:index");
    HttpRequest export =
        HttpRequest.newBuilder(
                URI.create(reader.managementUrl() + "/actuator/sluice/usage?period=2003-01"))
            .headers("Authorization", "Bearer " + TOKEN, "Accept", "text/csv")
            .build();
    assertThat(csv("?period=2003-01").text()).hasLineCount(1_001);

    link.cutAtReplyTo("user1639"); // The sixth read of 128 rows starts after it.
    assertThatThrownBy(
            () -> HttpClient.newHttpClient().send(export, HttpResponse.BodyHandlers.ofString()))
        .isInstanceOf(IOException.class);
    awaitRedis();
  }

  private void awaitRedis() {
    await().until(() -> admin(reader, "GET", "usage?user=ann").status() == 200);
  }
}
