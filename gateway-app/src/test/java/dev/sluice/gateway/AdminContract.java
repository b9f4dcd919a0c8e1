package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/**
 * What the admin API does on every store. One gateway takes the traffic, and another the orders.
 */
@ExtendWith(OutputCaptureExtension.class)
abstract class AdminContract extends ServiceTest {
  static final Map<String, String> KEYS = AuthenticateTest.API_KEYS;
  static final String USER = "X-User";

  final Routes routes =
      Routes.to(upstream)
          .add("/api/**", perUser("5/day", "show-key: true"))
          .add("/roomy/**", perUser("10000/day"))
          .add("/banning/**", perUser("1/day", "ban: 2/min for 1h"))
          .add("/two/**", perUser("3/day"), perUser("100/h"))
          .add(
              "/mixed/{id}",
              limit("4/day", "key: header:X-User+path:id", "name: a b"),
              limit("50/day", "key: ip", "name: a b"))
          .add("/both/**", limit("5/day"), limit("90/day", "key: route"))
          .add("/exempt/**", perUser("5/day", "exempt: vip"))
          .add("/planned/**", perUser("2/day", "plans.pro: 20/day"))
          .add("/order/{id}", Routes.filter("Lock", "key: path:id", "wait: 30s", "lease: 3s"))
          .add("/paid/**", "Authenticate", limit("1/day", "plans.pro: 6/day", "cost: 3"))
          .add(
              "/team/**",
              "Authenticate",
              limit("50/day"),
              limit("1/day", "key: route", "name: org", "label: org"))
          .add("/trial/**", perUser("1/day", "shadow: true"))
          .add("/slots/**", Routes.filter("ConcurrencyLimit", "max: 1", "key: header:X-User"))
          .add(
              "/enter",
              Routes.filter("RequireCode", "name: login", "to: query:to", "code: query:code"))
          .addTo(
              "http://me:hunter2@shop_api:81/hunter2?k=hunter2",
              "/secret/**",
              "AddRequestHeader=Authorization, hunter2",
              perUser("1/s", "exempt: hunter2"),
              "Retry=2")
          .add("/news/**", "SharedCache=1h")
          .add("/sport/**", "SharedCache=1h");

  abstract TestGateway serving();

  abstract TestGateway ordered();

  void order(String method, String path, String... body) {
    Http.Reply reply = admin(ordered(), method, path, body);
    assertThat(reply.status()).as(reply.text()).isIn(200, 204);
  }

  long remaining(String path) {
    return read(ordered(), "limits/" + path).get("remaining").asLong();
  }

  /** Waits for the first request that is admitted, and counts those that follow it too. */
  int admittedSoon(String path, String user) {
    await()
        .atMost(Duration.ofSeconds(3))
        .until(() -> admitted(serving(), 1, path, USER, user) == 1);
    return 1 + admitted(serving(), 20, path, USER, user);
  }

  @Test
  void readsWithoutSpendingOverridesAndResets() {
    admitted(serving(), 3, "/api/x", USER, "ann");
    assertThat(List.of(remaining("api?key=ann"), remaining("api?key=ann"))).containsOnly(2L);
    assertThat(admitted(serving(), 9, "/api/x", USER, "ann")).isEqualTo(2);

    order("POST", "overrides/api?key=ann", "{\"limits\": \"8/day\"}");
    assertThat(admittedSoon("/api/x", "ann")).isEqualTo(3);
    assertThat(admitted(serving(), 9, "/api/x", USER, "bob")).isEqualTo(5);

    order("DELETE", "limits/api?key=ann");
    assertThat(admittedSoon("/api/x", "ann")).isEqualTo(8);
    assertThat(read(ordered(), "overrides/api?key=ann").get("expiresIn").isNull()).isTrue();

    order("DELETE", "overrides/api?key=ann");
    assertProblem(admin(ordered(), "GET", "overrides/api?key=ann"), 404);
    await()
        .until(
            () -> serving().http().get("/api/x", USER, "ann").header("X-RateLimit-Limit"),
            "5"::equals);
  }

  @Test
  void aReadingDoesNotCountTokensThatOnlyLieInALease() {
    admitted(serving(), 30, "/roomy/x", USER, "lea");
    await().atMost(Duration.ofSeconds(3)).until(() -> remaining("roomy?key=lea") >= 9_970);
    assertThat(remaining("roomy?key=lea")).isLessThanOrEqualTo(9_971);
  }

  @Test
  void anOverrideCanBlockAndEndsWithItsTtl() {
    order("POST", "overrides/api?key=tim", "{\"limits\": [\"0/s\"], \"ttl\": \"2s\"}");
    await().until(() -> serving().http().get("/api/x", USER, "tim").text().contains("0/s"));
    assertThat(remaining("api?key=tim")).isZero();
    await().until(() -> admitted(serving(), 1, "/api/x", USER, "tim") == 1);
    await().until(() -> !read(ordered(), "overrides").toString().contains("\"tim\""));
  }

  @Test
  void refusalsByABlockingOverrideEarnNoBan() {
    order("POST", "overrides/banning?key=ida", "{\"limits\": \"0/s\"}");
    await().until(() -> serving().http().get("/banning/x", USER, "ida").text().contains("0/s"));
    order("DELETE", "limits/banning?key=ida");
    assertThat(admitted(serving(), 10, "/banning/x", USER, "ida")).isZero();
    assertThat(read(ordered(), "limits/banning?key=ida").get("bannedFor").asLong()).isZero();
    order("DELETE", "overrides/banning?key=ida");
    assertThat(admittedSoon("/banning/x", "ida")).isOne();
  }

  @Test
  void anOverrideOutranksAnExemption() {
    order("POST", "overrides/exempt?key=vip", "{\"limits\": \"0/s\"}");
    await().until(() -> admitted(serving(), 1, "/exempt/x", USER, "vip") == 0);
  }

  @Test
  void twoFiltersOfOneNameChargeAnOverrideOnce() {
    admitted(serving(), 9, "/two/x", USER, "duo");
    order("POST", "overrides/two?key=duo", "{\"limits\": \"9/day\"}");
    assertThat(admittedSoon("/two/x", "duo")).isEqualTo(6);
  }

  @Test
  void aResetLiftsABanAndForgetsWhatLedToIt() {
    await()
        .until(() -> serving().http().get("/banning/x", USER, "eve").text().contains("abnormal"));
    assertThat(read(ordered(), "limits/banning?key=eve").get("bannedFor").asLong())
        .isBetween(3_500L, 3_600L);
    order("DELETE", "limits/banning?key=eve");
    await().until(() -> admitted(serving(), 1, "/banning/x", USER, "eve") == 1);
    assertThat(serving().http().get("/banning/x", USER, "eve").text()).contains("quota-exceeded");
    assertThat(read(ordered(), "limits/banning?key=eve").get("bannedFor").asLong()).isZero();
  }

  @Test
  void findsKeysOfSeveralPartsOfAddressesAndOnPlans() {
    admitted(serving(), 3, "/mixed/7", USER, "a+b");
    assertThat(remaining("a%20b?key=a%2Bb&key=7")).isEqualTo(1);
    assertThat(remaining("a%20b?key=127.0.0.1")).isEqualTo(47);

    admitted(serving(), 2, "/both/x");
    assertThat(List.of(remaining("both?key=127.0.0.1"), remaining("both?key=*")))
        .containsExactly(3L, 88L);

    admitted(serving(), 1, "/planned/x");
    assertThat(remaining("planned?key=ip:127.0.0.1")).isEqualTo(1);
    assertThat(remaining("planned?key=ip:127.0.0.1&plan=pro")).isEqualTo(19);
  }

  @Test
  void theBoardHidesASecretKeyWhoseRowCanStillBeActedOn() {
    admitted(serving(), 77, "/two/x", USER, "sk-live-123");
    JsonNode row =
        await()
            .until(
                () ->
                    read(ordered(), "top?period=week")
                        .get("consumers")
                        .valueStream()
                        .filter(each -> each.get("requests").asInt() == 77)
                        .findAny(),
                Optional::isPresent)
            .orElseThrow();
    assertThat(row.get("refused").asInt()).isEqualTo(74);
    assertThat(row.get("key").asString()).startsWith("#").doesNotContain("sk-live");

    String target = "two?id=" + row.get("id").asString();
    order("POST", "overrides/" + target, "{\"limits\": \"5/day\"}");
    assertThat(read(ordered(), "overrides/two?key=sk-live-123").get("key"))
        .isEqualTo(row.get("key"));
    assertThat(remaining(target)).isEqualTo(2);
  }

  @Test
  void listsAHeldLockAndAForcedReleaseLetsTheWaiterIn(CapturedOutput log) {
    try (Http.Pending stuck = hold(serving(), "/order/42?gate=never")) {
      Http.Pending waiter = serving().http().begin("POST", "/order/42", null);
      JsonNode lock = read(ordered(), "locks").get("locks").get(0);
      assertThat(
              List.of(
                  lock.get("name").asString(),
                  lock.get("key").asString(),
                  lock.get("token").asString()))
          .containsExactly(
              "order", "42", upstream.visits("/order/42").get(0).header("X-Fencing-Token"));

      String grant = "locks/order?id=" + lock.get("id").asString() + "&token=";
      assertProblem(admin(ordered(), "DELETE", grant + (lock.get("token").asLong() - 1)), 409);
      order("DELETE", grant + lock.get("token"));
      await().untilAsserted(() -> assertThat(log).contains("released the lock 42 of order"));
      assertThat(waiter.reply().status()).isEqualTo(200);
      assertProblem(stuck.reply(), 504);
    }
    assertThat(read(ordered(), "locks").get("locks")).isEmpty();
    assertProblem(admin(ordered(), "DELETE", "locks/order?key=42"), 404);
  }

  private JsonNode awaitPart(String path, String pointer) {
    return await().until(() -> read(ordered(), path).at(pointer), JsonNode::isObject);
  }

  private static List<String> members(JsonNode object, String... names) {
    return Stream.of(names).map(name -> object.get(name).toString().replace("\"", "")).toList();
  }

  /** One test, so that it waits for the batches once. */
  @Test
  void explainsTheRefusalsOfEveryFilter(CapturedOutput log) {
    Http http = serving().http();
    assertThat(admitted(serving(), 3, "/paid/x", "X-Api-Key", "key-of-ann")).isEqualTo(2);
    assertThat(admitted(serving(), 3, "/team/x", "X-Api-Key", "key-of-bob")).isOne();
    assertThat(admitted(serving(), 2, "/trial/x", USER, "sam")).isEqualTo(2);
    assertProblem(http.get("/paid/x"), 401);
    assertProblem(http.post("/enter?to=5555550101&code=1", "{}"), 403);
    try (Http.Pending holder = hold(serving(), "/slots/x?gate=slots", USER, "sk-secret")) {
      assertProblem(http.get("/slots/x", USER, "sk-secret"), 429);
      upstream.open("slots");
      holder.reply();
    }

    assertThat(
            members(
                awaitPart("limits/paid?key=ann", "/lastRefusal"),
                "route",
                "filter",
                "rule",
                "plan",
                "cost",
                "status",
                "user"))
        .containsExactly("paid", "RateLimit", "6/day", "pro", "3", "429", "ann");
    assertThat(
            members(
                read(ordered(), "limits/paid?key=ann"), "plan", "planFrom", "remaining", "seen"))
        .containsExactly("Pro", "consumer", "0", "true");
    assertThat(members(read(ordered(), "limits/paid?key=anne"), "seen", "lastRefusal"))
        .containsExactly("false", "null");
    assertThat(members(awaitPart("limits/team?key=bob", "/lastRefusal"), "name", "key", "rule"))
        .containsExactly("org", "*", "1/day");
    assertThat(awaitPart("limits/trial?key=sam", "/lastShadowRefusal").get("shadow").asBoolean())
        .isTrue();
    assertThat(members(read(ordered(), "limits/trial?key=sam"), "shadow", "lastRefusal"))
        .containsExactly("true", "null");
    assertThat(
            members(awaitPart("activity/paid?key=127.0.0.1", "/lastRefusal"), "filter", "status"))
        .containsExactly("Authenticate", "401");
    assertThat(awaitPart("activity/login?key=5555550101", "/lastRefusal").get("filter").asString())
        .isEqualTo("RequireCode");
    JsonNode slot = awaitPart("activity/slots?key=sk-secret", "/lastRefusal");
    assertThat(members(slot, "filter", "status")).containsExactly("ConcurrencyLimit", "429");

    await()
        .untilAsserted(
            () ->
                assertThat(
                        read(ordered(), "refusals?period=week")
                            .get("refusals")
                            .valueStream()
                            .map(row -> members(row, "name", "refused")))
                    .contains(
                        List.of("paid", "1"),
                        List.of("org", "2"),
                        List.of("slots", "1"),
                        List.of("login", "1"))
                    .noneMatch(row -> row.contains("trial")));
    assertThat(read(ordered(), "refusals?period=week").toString())
        .doesNotContain("sk-secret", "5555550101");
    assertThat(read(ordered(), "activity/slots?id=" + slot.get("id").asString()).get("key"))
        .isEqualTo(slot.get("key"));

    await()
        .untilAsserted(
            () ->
                assertThat(
                        read(ordered(), "history/routes")
                            .get("routes")
                            .valueStream()
                            .map(row -> members(row, "route", "requests", "refused", "errors")))
                    .contains(List.of("team", "3", "2", "0"), List.of("trial", "2", "0", "0")));
    JsonNode minutes = read(ordered(), "history?minutes=1440&route=team").get("minutes");
    assertThat(minutes.at("/0/requests").isNull()).isTrue();
    assertThat(minutes.valueStream().mapToLong(minute -> minute.get("requests").asLong(0)).sum())
        .isEqualTo(3);

    String ann = "paid?id=" + read(ordered(), "limits/paid?key=ann").get("id").asString();
    order("POST", "overrides/" + ann, "{\"limits\": \"9/day\"}");
    order("DELETE", "limits/" + ann);
    await()
        .untilAsserted(
            () ->
                assertThat(log)
                    .contains("set 9/day on ann of paid", "reset the counts of ann of paid"));
  }

  @Test
  void answersAnotherMethodWithAProblemThatNamesTheRightOnes() {
    Http.Reply reply = admin(ordered(), "PUT", "consumers/ann", "{}");
    assertProblem(reply, 405);
    assertThat(reply.header("Allow")).contains("GET", "POST", "DELETE");
  }

  @Test
  void listsRoutesWithoutTheirSecrets() {
    JsonNode listing = read(ordered(), "routes");
    Map<String, JsonNode> byId =
        listing
            .get("routes")
            .valueStream()
            .collect(Collectors.toMap(route -> route.get("id").asString(), route -> route));
    assertThat(listing.toString()).doesNotContain("hunter2");
    assertThat(members(byId.get("secret"), "upstream", "predicates"))
        .containsExactly("http://shop_api:81", "[Path=/secret/**]");
    assertThat(byId.get("secret").findValuesAsString("filter"))
        .containsExactly("AddRequestHeader", "RateLimit", "Retry");
    assertThat(
            members(byId.get("paid").at("/filters/1/rateLimit"), "limits", "plans", "cost", "unit"))
        .containsExactly("[1/day]", "{pro:[6/day]}", "3", "cost");
    assertThat(members(byId.get("team").at("/filters/2"), "name", "key"))
        .containsExactly("org", "route");
    assertThat(listing.get("names").findValuesAsString("name"))
        .contains("org", "login", "slots", "a b");
  }

  @Test
  void aPurgeEmptiesOneCache() {
    List<String> pages =
        IntStream.range(0, 20).mapToObj(i -> (i == 0 ? "/sport/" : "/news/") + i).toList();
    pages.forEach(serving().http()::get);
    order("DELETE", "cache/news");
    await().until(() -> !serving().http().get("/news/1").header("Cache-Status").contains("hit"));
    pages.forEach(serving().http()::get);
    assertThat(upstream.visits("/news")).hasSize(38);
    assertThat(upstream.visits("/sport")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          POST   | overrides/api?key=x | {"limits": "8/eon"}              | 400 | unknown period 'eon'
          POST   | overrides/api?key=x | {"limits": "8/s", "ttl": 60}     | 400 | ttl: '60' is not a number with a unit
          POST   | overrides/api?key=x | {"limits": "8/s", "tll": "1h"}   | 400 | Did you mean 'ttl'?
          POST   | overrides/api?key=x | {"limits":                       | 400 | not JSON
          POST   | overrides/api?key=x | ``                               | 400 | Send a body
          POST   | overrides/api       | {"limits": "8/s"}                | 400 | counts by header:x-user
          GET    | limits/apj?key=x    | ``                               | 404 | Did you mean 'api'?
          GET    | limits/api?id=short | ``                               | 400 | the id
          GET    | top?period=eon      | ``                               | 400 | hour, day or week
          DELETE | cache/api           | ``                               | 404 | SharedCache name
          POST   | overrides/both      | {"limits": "0/s"}                | 400 | * for the route
          POST   | overrides/both?key= | {"limits": "0/s"}                | 400 | 'key' is empty
          POST   | overrides/api?key=x&ttl=1h | {"limits": "0/s"}         | 400 | unknown parameter 'ttl'
          DELETE | cache/news?key=/a   | ``                               | 400 | unknown parameter 'key'
          GET    | limits/api?key=+4912 | ``                              | 400 | %2B
          GET    | limits/api?key=%23rUAuHbSuPcLMYCCxar | ``              | 400 | the digest of a key
          POST   | overrides/api?key=x | {"limits": "1,000/min"}          | 400 | as in 1000/min
          POST   | overrides/api?key=x | {"limits": ["1", "000/min"]}     | 400 | ambiguous
          POST   | overrides/api?key=x | {"limits": "8/s"} x              | 400 | not JSON
          POST   | overrides/api?key=x | ["8/s"]                          | 400 | a JSON object
          GET    | limits/api?key=x&id=y | ``                             | 400 | not both
          GET    | activity/slot?key=x | ``                               | 404 | Did you mean 'slots'?
          GET    | nothing             | ``                               | 404 | GET locks
          """)
  void aBadRequestIsToldTheCause(
      String method, String path, String body, int status, String cause) {
    Http.Reply reply = admin(ordered(), method, path, body);
    assertProblem(reply, status);
    assertThat(json(reply).get("detail").asString()).contains(cause);
    assertProblem(admin(ordered(), "GET", "overrides/api?key=x"), 404);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/actuator/sluice/locks", "/actuator/sluice;x/locks", "/actuator/%73luice/locks"})
  void needsTheTokenAndIsNotOnTheTrafficPort(String path) {
    assertProblem(ordered().management().get(path), 401);
    assertProblem(ordered().management().get(path, "Authorization", "Bearer wrong"), 401);
    assertProblem(ordered().http().get(path, "Authorization", "Bearer " + TOKEN), 404);
  }
}
