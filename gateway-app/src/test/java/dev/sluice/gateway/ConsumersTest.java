package dev.sluice.gateway;

import static dev.sluice.gateway.AuthenticateTest.sha256;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.util.UriUtils;
import tools.jackson.databind.JsonNode;

/** Consumers are changed on one gateway, and call the other. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ConsumersTest extends ServiceTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  private final Routes routes =
      Routes.to(upstream)
          .add("/api/**", "Authenticate", limit("1/day", "plans:", "  pro: 3/day"))
          .add("/org/**", "Authenticate", limit("1/day", "key: claim:org.id"))
          .add("/any/**", "Authenticate")
          .add("/maybe/**", "Authenticate=optional");

  private final Map<String, Integer> statusesBeforeRedis = new HashMap<>();

  @AutoClose private TestGateway first;
  @AutoClose private TestGateway second;

  @BeforeAll
  void oneGatewayStartsBeforeRedis() {
    REDIS.kill();
    second = gateway();
    Stream.of("key-of-ann", "wrong", "sluice_unknown")
        .forEach(key -> statusesBeforeRedis.put(key, status("/any/x", key)));
    REDIS.restart("--appendonly", "yes");
    first = gateway();
    awaitHealth(second, "UP");
  }

  private TestGateway gateway() {
    return start(
        routes,
        REDIS.settings(),
        ADMIN,
        AuthenticateTest.API_KEYS,
        Map.of("sluice.api-keys[1].claims.org.id", "7"));
  }

  private static String path(String id) {
    return "consumers/" + UriUtils.encode(id, UTF_8);
  }

  private JsonNode post(String path, String body) {
    Http.Reply reply = admin(first, "POST", path, body);
    assertThat(reply.status()).as(reply.text()).isEqualTo(200);
    return json(reply);
  }

  private String keyOf(String id, String record) {
    post(path(id), record);
    return post(path(id) + "/keys", "").get("key").asString();
  }

  private int status(String path, String key) {
    return second.http().get(path, "X-Api-Key", key).status();
  }

  private void awaitStatus(String key, int status) {
    await().pollInterval(Duration.ofMillis(10)).until(() -> status("/any/x", key) == status);
  }

  @Test
  void createUpgradeDisableAndRevoke() {
    String key = keyOf("cat", "{\"plan\": \"free\"}");
    assertThat(admitted(second, 2, "/api/x", "X-Api-Key", key)).isEqualTo(1);

    post("consumers/cat", "{\"plan\": \"pro\", \"disabled\": true}");
    awaitStatus(key, 403);
    assertProblem(second.http().get("/maybe/x", "X-Api-Key", key), 403);
    JsonNode cat = post("consumers/cat", "{\"disabled\": false}");
    awaitStatus(key, 200);
    assertThat(admitted(second, 4, "/api/x", "X-Api-Key", key)).isEqualTo(2);

    assertThat(first.http().get("/any/x", "X-Api-Key", key).status()).isEqualTo(200);
    String revoke = "consumers/cat/keys/" + cat.at("/keys/0/id").asString();
    assertThat(admin(first, "DELETE", revoke).status()).isEqualTo(204);
    assertProblem(first.http().get("/any/x", "X-Api-Key", key), 401);
    awaitStatus(key, 401);
    assertProblem(admin(first, "DELETE", revoke), 404);
  }

  @Test
  void aKeyIsShownOnceAndOnlyItsHashIsStored() {
    String key = keyOf("dan", "");
    assertThat(key).matches("sluice_[\\w-]{43}");
    assertThat(read(second, "consumers/dan").at("/keys/0").propertyNames())
        .containsExactly("id", "createdAt", "expiresAt");
    assertThat(REDIS.keys().stream().filter(name -> name.matches(".*:(records|owners)")))
        .map(name -> REDIS.cli("hgetall", name))
        .hasSize(2)
        .allMatch(stored -> stored.contains(sha256(key)) && !stored.contains(key));
  }

  @Test
  void aKeyComesInAnyOfThreeHeadersAndAnIdIsAnyText() {
    String key = keyOf("a/b {ü};%", "");
    Map.of("X-Api-Key", key, "Authorization", "Bearer " + key, "X-Goog-Api-Key", key)
        .forEach(
            (name, value) -> second.http().get("/any/told", name, value, "X-Sluice-User", "x"));
    assertThat(upstream.visits("/any/told"))
        .map(visit -> visit.headers("X-Sluice-User"))
        .hasSize(3)
        .containsOnly(List.of("a/b%20{%C3%BC};%25"));
  }

  @Test
  void anOptionalRouteStillPassesTheUpstreamsOwnToken() {
    String key = keyOf("eve", "");
    String[] own = {"Authorization", "Bearer of-the-upstream"};
    assertThat(second.http().get("/maybe/x", own).status()).isEqualTo(200);
    assertThat(second.http().get("/any/x", own[0], own[1], "X-Api-Key", key).status())
        .isEqualTo(200);
    assertProblem(second.http().get("/any/x", own), 401);
    assertProblem(second.http().get("/maybe/x", "Authorization", "Bearer " + key + "x"), 401);
  }

  @Test
  void consumersAndConfiguredKeysShareClaims() {
    String key = keyOf("fay", "{\"claims\": {\"org\": {\"id\": 7}}}");
    assertThat(Stream.of(key, "key-of-bob").map(each -> status("/org/x", each)))
        .containsExactly(200, 429);
  }

  @Test
  void aDisabledConsumerEndsTheUsersConfiguredKey() {
    awaitStatus("key-of-ann", 200);
    post("consumers/ann", "{\"disabled\": true}");
    awaitStatus("key-of-ann", 403);
    assertThat(admin(first, "DELETE", "consumers/ann").status()).isEqualTo(204);
    awaitStatus("key-of-ann", 200);
  }

  @Test
  void anExistingKeyGetsOneOwner() {
    List<TestGateway> gateways = List.of(first, second);
    Stream.of("gus0", "gus1").forEach(id -> post(path(id), ""));
    String body = "{\"sha256\": \"%s\"}";
    List<Http.Reply> replies =
        Crowd.run(
            2,
            2,
            i ->
                admin(
                    gateways.get(i),
                    "POST",
                    "consumers/gus" + i + "/keys",
                    body.formatted(sha256("old-key"))));

    assertThat(Crowd.tally(replies)).isEqualTo(Map.of(200, 1, 409, 1));
    assertThat(replies).noneMatch(reply -> json(reply).has("key"));
    awaitStatus("old-key", 200);
    assertProblem(
        admin(first, "POST", "consumers/gus0/keys", body.formatted(sha256("key-of-bob"))), 409);
  }

  @Test
  void membersLeftOutStayAndNullClears() {
    post("consumers/hal", "{\"plan\": \"pro\", \"claims\": {\"a\": 1}}");
    assertThat(post("consumers/hal", "{\"claims\": {\"b\": [null]}}"))
        .hasToString(
            "{\"id\":\"hal\",\"plan\":\"pro\",\"claims\":{\"b\":[null]},\"disabled\":false,\"keys\":[]}");
    assertThat(post("consumers/hal", "{\"plan\": null, \"claims\": null}"))
        .hasToString("{\"id\":\"hal\",\"plan\":null,\"claims\":{},\"disabled\":false,\"keys\":[]}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ida      | {"plan": 1}                                | plan
          ida      | {"plan": "LONG"}                           | plan
          ida      | {"plan": "\\ud800"}                        | plan
          ida      | {"plan": "a", "plan": "b"}                 | plan
          ida      | {"plan": "pro", "disabled": "yes"}         | disabled
          ida      | {"disabled": null}                         | disabled
          ida      | {"plna": "pro"}                            | plna
          ida      | []                                         | object
          ida      | {"claims": []}                             | claims
          ida      | {"claims": {"a": "LONG"}}                  | claims
          ida      | {"claims": {"Sub": "ann"}}                 | claims
          ida      | {"claims": {"a": {"b": 1, "B": 2}}}        | claims
          ida      | {"claims": {"a": [[[[[[[[1]]]]]]]]}}       | claims
          ida/keys | {"ttl": 60}                                | ttl
          ida/keys | {"ttl": "0s"}                              | ttl
          ida/keys | {"ttl": "a-secret"}                        | ttl
          ida/keys | {"sha256": "a-secret"}                     | sha256
          ida/keys | {"key": "a-secret"}                        | key
          """)
  void badInputIsNamedAndChangesNothing(String path, String body, String member) {
    JsonNode before = post("consumers/ida", "");
    Http.Reply reply =
        admin(first, "POST", "consumers/" + path, body.replace("LONG", "x".repeat(5_000)));
    assertProblem(reply, 400);
    assertThat(json(reply).get("detail").asString()).contains(member).doesNotContain("a-secret");
    assertThat(read(first, "consumers/ida")).isEqualTo(before);
  }

  @Test
  void refusesABadIdOrPageSizeAndAKeyForNobody() {
    assertProblem(admin(first, "POST", path("x".repeat(257))), 400);
    assertProblem(admin(first, "POST", path(" ")), 400);
    assertProblem(admin(first, "GET", "consumers?limit=201"), 400);
    assertProblem(admin(first, "POST", "consumers/nobody/keys"), 404);
    assertProblem(admin(first, "GET", "consumers/nobody"), 404);
    assertProblem(
        admin(first, "POST", "consumers/nobody/keys", "{\"sha256\": \"" + sha256("") + "\"}"), 400);
  }

  @Test
  void pagesGiveEachConsumerOnce() {
    List<String> ids = List.of("page", "page ", "page&", "page+", "page/", "page/../..", "pageü");
    ids.forEach(id -> post(path(id), ""));
    List<String> listed = new ArrayList<>();
    String query = "consumers?prefix=page&limit=2";
    for (JsonNode page = read(second, query + "&after="); ; ) {
      page.get("consumers").forEach(consumer -> listed.add(consumer.get("id").asString()));
      if (page.get("next").isNull()) {
        break;
      }
      page = read(second, query + "&after=" + UriUtils.encode(page.get("next").asString(), UTF_8));
    }
    assertThat(listed).isEqualTo(ids);
  }

  @Test
  @Order(Integer.MAX_VALUE) // No other test has to wait for the recovery.
  void knownKeysWorkThroughAnOutage() {
    String known = keyOf("joe", "");
    String unused = keyOf("joe", "");
    awaitStatus(known, 200);
    REDIS.freeze();
    try {
      assertThat(Stream.of(known, "key-of-bob", unused).map(key -> status("/any/x", key)))
          .containsExactly(200, 200, 503);
      assertThat(second.http().get("/maybe/x", "Authorization", "Bearer its-own").status())
          .as("the upstream's token on an optional route")
          .isEqualTo(200);
    } finally {
      REDIS.thaw();
    }
    awaitStatus(unused, 200);
  }

  @Test
  void configuredKeysNeedNoRedis() {
    assertThat(statusesBeforeRedis)
        .isEqualTo(Map.of("key-of-ann", 200, "wrong", 401, "sluice_unknown", 503));
  }
}
