package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ShowUsageTest extends ServiceTest {
  private static final List<String> USERS =
      List.of("ann", "bob", "cy", "dee", "monitor", "eve", "vip");

  @AutoClose private final RedisServer redis = RedisServer.start();

  @AutoClose
  private final TestGateway gateway =
      start(
          Routes.to(upstream)
              .add(
                  "/api", "Authenticate", limit("2/day", "plans: {Pro: 10/day}", "exempt: monitor"))
              .add("/busy", "Authenticate", limit("100000/month fixed-window"))
              .add("/team", "Authenticate", limit("50/day", "key: claim:plan", "label: team"))
              .add(
                  "/metered",
                  "Authenticate",
                  limit("10/day", "cost: 5", "settle: header:X-Used", "refund: 5xx", "exempt: vip"))
              .add("/open", limit("1/min"))
              .add("/trial", "Authenticate", limit("1/day", "shadow: true"))
              .addTo("no://op", "/me", "Authenticate", "ShowUsage")
              .addTo("no://op", "/ours", "Authenticate=optional", "ShowUsage=team"),
          redis.settings(),
          ADMIN,
          Map.of("spring.cloud.gateway.server.webflux.default-filters[0]", "RateLimit=3/h"),
          apiKeys());

  private static Map<String, String> apiKeys() {
    Map<String, String> settings = new HashMap<>(Map.of("sluice.api-keys[0].plan", "pro"));
    for (String user : USERS) {
      String entry = "sluice.api-keys[" + USERS.indexOf(user) + "].";
      settings.put(entry + "user", user);
      settings.put(entry + "sha256", AuthenticateTest.sha256("key-of-" + user));
    }
    return settings;
  }

  private Http.Reply get(String path, String user) {
    return gateway.http().get(path, "X-Api-Key", "key-of-" + user);
  }

  /** Each row as "name limit remaining". */
  private List<String> rows(String path, String user) {
    return texts(json(get(path, user)).get("limits"), "name", "limit", "remaining");
  }

  @Test
  void showsTheCallersPlanAndWhatIsLeft() {
    get("/api", "ann");
    Http.Reply reply = get("/me", "ann");
    assertThat(reply.header("Cache-Control")).isEqualTo("no-store");
    assertThat(reply.header("Content-Type")).isEqualTo("application/json");
    assertThat(json(reply).get("user").asString()).isEqualTo("ann");
    assertThat(json(reply).get("plan").asString()).isEqualTo("pro");
    assertThat(json(reply).at("/limits/1").propertyNames())
        .containsExactly("name", "limit", "remaining", "fullIn");
    assertThat(json(reply).at("/limits/1/fullIn").asInt()).isBetween(8_500, 8_640);
    assertThat(rows("/me", "ann"))
        .contains("api 3/h 2", "api 10/day 9")
        .noneMatch(row -> row.matches("me .*|open .*|ours .*|team 50.*|trial 1/day.*"));
  }

  @Test
  void spendsNothingAndAnswersWhenTheQuotaIsGone() {
    assertThat(admitted(gateway, 3, "/api", "X-Api-Key", "key-of-bob")).isEqualTo(2);
    for (int i = 0; i < 5; i++) {
      assertThat(rows("/me", "bob")).contains("api 2/day 0");
    }
    assertThat(get("/me", "bob").header("RateLimit")).isNull();
    assertThat(json(get("/me", "bob")).get("plan").isNull()).isTrue();
  }

  @Test
  void showsAClaimsLimitWhereItIsNamed() {
    get("/team", "ann");
    assertThat(rows("/ours", "ann")).containsExactly("team 3/h 2", "team 50/day 49");
    assertThat(json(get("/ours", "ann")).at("/limits/1/label").asString()).isEqualTo("team");
    assertProblem(gateway.http().get("/ours"), 401);
  }

  @Test
  void followsOverridesAndExemptions() {
    admin(gateway, "POST", "overrides/api?key=cy", "{\"limits\": \"7/min\"}");
    assertThat(rows("/me", "cy"))
        .filteredOn(row -> row.startsWith("api"))
        .containsExactly("api 7/min 7");
    assertThat(rows("/me", "monitor"))
        .filteredOn(row -> row.startsWith("api"))
        .containsExactly("api 3/h 3");
  }

  @Test
  void isExactWhileALeaseIsOut() {
    admin(gateway, "POST", "overrides/busy?key=dee", "{\"limits\": \"10000/month\"}");
    assertThat(admitted(gateway, 40, "/busy", "X-Api-Key", "key-of-dee")).isEqualTo(40);
    assertThat(
            metric(
                gateway,
                "sluice_ratelimit_decisions_total{outcome=\"admitted\",route=\"busy\",tier=\"local\""))
        .isPositive();
    await().untilAsserted(() -> assertThat(rows("/me", "dee")).contains("busy 10000/month 9960"));
  }

  /** Its usage is stored while the other tests run. */
  @BeforeAll
  void serveMeteredTraffic() {
    for (String user : List.of("eve", "vip")) {
      get("/me", user);
      get("/metered?status=500", user);
      assertThat(get("/metered?h.X-Used=20", user).status()).isEqualTo(200);
    }
    await().until(() -> rows("/me", "eve").contains("metered 10/day 0"));
    assertProblem(get("/metered", "eve"), 429);
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void recordedUsageIsWhatWasSettledAlsoForAnExemptUser() {

    await().untilAsserted(() -> assertThat(recorded("eve")).containsExactly("metered 1 20 1"));
    await().untilAsserted(() -> assertThat(recorded("vip")).containsExactly("metered 1 20 0"));
  }

  private List<String> recorded(String user) {
    String query = "usage?period=" + YearMonth.now(ZoneOffset.UTC) + "&user=" + user;
    return texts(read(gateway, query).get("usage"), "name", "requests", "cost", "refused");
  }

  private static List<String> texts(JsonNode rows, String... members) {
    return rows.valueStream()
        .map(
            row ->
                Stream.of(members)
                    .map(member -> row.get(member).asString())
                    .collect(Collectors.joining(" ")))
        .toList();
  }
}
