package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RawUpstream;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.io.IOException;
import java.time.Duration;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;

/** {@code cost: llm-tokens} and {@code settle: body:}. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LlmTokensTest extends ServiceTest {
  private static final String TOKENS = "cost: llm-tokens";
  private static final String LARGE = "100000/day fixed-window";
  private static final String SMALL = "1000/day fixed-window";
  private static final String CHAT = "/v1/chat/completions";

  /** With no input, it reserves exactly 300. */
  private static final String CAPPED = "{\"max_tokens\":300}";

  private static final String STREAMED = "{\"max_tokens\":300,\"stream\":true}";
  private static final String USAGE =
      "{\"choices\":[],\"usage\":{\"prompt_tokens\":12,\"completion_tokens\":7}}";
  private static final String WORD = "data: {\"choices\":[{\"delta\":{\"content\":\"hi\"}}]}\n\n";
  private static final String DONE = "data: [DONE]\n\n";
  private static final String EVENTS = "Content-Type: text/event-stream";

  private final Set<String> released = ConcurrentHashMap.newKeySet();
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final RawUpstream provider = RawUpstream.start(this::answer);

  private final Routes routes =
      Routes.to(provider.url())
          .add("/llm/**", perUser(LARGE, TOKENS))
          .add(
              "/small/**",
              perUser(
                  SMALL,
                  TOKENS,
                  "plan: header:X-Plan",
                  "plans: {pro: 2000/day fixed-window}",
                  "exempt: staff"))
          .add("/debt/**", perUser("10/min", TOKENS, "default-output: 5"))
          .add(
              "/both/**",
              perUser("2/day"),
              perUser(LARGE, TOKENS),
              perUser(SMALL, TOKENS, "name: second"))
          .add("/after/**", perUser(LARGE, TOKENS), Routes.filter("Retry", "methods: POST"))
          .add(
              "/before/**",
              Routes.filter("Retry", "methods: POST"),
              perUser(LARGE, TOKENS, "refund: 5xx"))
          .add("/once/**", perUser(LARGE, TOKENS), "Idempotency")
          .add("/shadow/**", perUser(LARGE, TOKENS, "shadow: true"))
          .add("/wait/**", perUser("2000/s burst 300", TOKENS, "wait: 10s"))
          .add("/fixed/**", perUser(LARGE, TOKENS), "SetPath=" + CHAT)
          .add("/body/**", perUser(LARGE, "cost: 50", "settle: body:/usage/prompt_tokens"))
          .add("/model/**", limit(LARGE, TOKENS, "key: body:/model"))
          .add("/slow/**", perUser(LARGE, TOKENS))
          .metadata("response-timeout: 200ms")
          .addTo("http://127.0.0.1:" + Ports.free(), "/down/**", perUser(LARGE, TOKENS))
          .addTo(
              upstream.url(),
              "/keys/**",
              "Authenticate",
              limit(LARGE, TOKENS, "when: [Method=POST]"))
          .addTo(
              upstream.url(),
              "/added/**",
              "Authenticate",
              "AddRequestHeader=X-Api-Key, theirs",
              "RateLimit=60/day fixed-window",
              limit(LARGE, TOKENS))
          .addTo(upstream.url(), "/asis/**", perUser(LARGE, TOKENS, "request-usage: false"));

  @AutoClose
  private final TestGateway gateway =
      start(
          routes,
          redis.settings(),
          ADMIN,
          AuthenticateTest.API_KEYS,
          Map.of("sluice.trusted-proxies", "127.0.0.1"));

  /** The query picks the answer. With {@code hold}, it waits until its user is released. */
  private void answer(RawUpstream.Request request) throws IOException {
    String script = request.target().replaceFirst("[^?]*\\??", "");
    if (script.startsWith("hold")) {
      await()
          .pollInterval(Duration.ofMillis(10))
          .until(() -> released.contains(request.header("X-User")));
    }
    boolean fails =
        script.equals("error")
            || (script.equals("flaky") && released.add(request.header("X-User")));
    if (fails) {
      request.write(RawUpstream.ok("{\"error\":{}}").replace("200 OK", "500 Error"));
      return;
    }
    switch (script) {
      case "stream" ->
          request.write(RawUpstream.ok(WORD + "data: " + USAGE + "\n\n" + DONE, EVENTS));
      case "open" -> request.write("HTTP/1.1 200 OK\r\n" + EVENTS + "\r\n\r\n" + WORD);
      case "garbage" -> request.write(RawUpstream.ok("<html>"));
      case "reset" -> request.reset();
      case "silent" -> {}
      default ->
          request.write(
              RawUpstream.ok(
                  USAGE, "x-ratelimit-limit-tokens: 9", "anthropic-ratelimit-tokens-limit: 9"));
    }
  }

  private Http.Reply ask(String user, String target, String body, String... headers) {
    return gateway.http().post(target, body, with("X-User", with(user, headers)));
  }

  private Http.Pending begin(String user, String target, String body, String... headers) {
    return gateway
        .http()
        .begin("POST", target, body.getBytes(UTF_8), with("X-User", with(user, headers)));
  }

  private List<RawUpstream.Request> received(String user) {
    return provider.requests("/").stream()
        .filter(each -> user.equals(each.header("X-User")))
        .toList();
  }

  private static void eventually(ThrowingRunnable assertion) {
    await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20)).untilAsserted(assertion);
  }

  private void assertLeft(String name, String user, long tokens) {
    eventually(
        () ->
            assertThat(read(gateway, "limits/" + name + "?key=" + user).get("remaining").asLong())
                .isEqualTo(tokens));
  }

  private void assertCharged(String name, String user, long tokens) {
    assertLeft(name, user, 100_000 - tokens);
  }

  private double counted(String basis, String route) {
    return metric(
        gateway, "sluice_llm_tokens_total{basis=\"%s\",route=\"%s\"".formatted(basis, route));
  }

  private static void assertRefusal(Http.Reply reply, int status, String message) {
    assertProblem(reply, status);
    JsonNode error = json(reply).get("error");
    assertThat(error.propertyNames()).containsExactly("type", "code", "message");
    assertThat(error.get("message").asString()).contains(message);
  }

  @Test
  void aPlainAnswerIsSettledAndHasOurHeadersOnly() {
    Http.Reply reply = ask("plain", "/llm" + CHAT, CAPPED, "Accept-Encoding", "gzip");

    assertThat(reply.text()).isEqualTo(USAGE);
    assertThat(reply.toString()).doesNotContain("-tokens");
    assertThat(received("plain").get(0).header("Accept-Encoding")).isEqualTo("identity");
    assertCharged("llm", "plain", 19);
  }

  @Test
  void aStreamHasItsUsageOnlyIfTheClientAsked() {
    String asking = STREAMED.replace("}", ",\"stream_options\":{\"include_usage\":true}}");

    assertThat(ask("stream", "/llm" + CHAT + "?stream", STREAMED).text()).isEqualTo(WORD + DONE);
    assertThat(ask("stream", "/llm" + CHAT + "?stream", asking).text()).contains(USAGE);
    assertThat(ask("stream", "/fixed/other?stream", STREAMED).text()).isEqualTo(WORD + DONE);

    assertThat(received("stream"))
        .extracting(each -> each.header("Content-Length"))
        .containsOnly("" + asking.length());
    assertCharged("llm", "stream", 38);
    assertThat(ask("asis", "/asis" + CHAT + "?echo", STREAMED).text()).isEqualTo(STREAMED);
  }

  @Test
  void whatGeneratesNothingCostsNothing() {
    ask("free", "/llm/v1/responses", "{}");

    assertThat(gateway.http().get("/llm/v1/responses/r1", "X-User", "free").text())
        .isEqualTo(USAGE);
    assertThat(ask("free", "/llm/v1/responses/r1/cancel", "").status()).isEqualTo(200);
    assertThat(ask("free", "/llm/v1/messages/count_tokens", CAPPED).status()).isEqualTo(200);
    assertRefusal(ask("free", "/fixed/v1/messages/count_tokens", CAPPED), 400, "does not offer");
    assertCharged("llm", "free", 19);
  }

  @Test
  void whatCannotBeCountedIsRefusedAndCostsNothing() {
    assertRefusal(ask("bad", "/llm" + CHAT, "hello"), 400, "JSON");
    assertRefusal(
        ask("bad", "/llm" + CHAT, CAPPED, "Content-Encoding", "gzip"), 415, "Content-Encoding");
    assertRefusal(
        ask("bad", "/llm/v1/files", "--", "Content-Type", "multipart/form-data"), 400, "uploads");
    assertRefusal(ask("bad", "/llm/v1/messages/batches", "{}"), 400, "batch");
    assertRefusal(ask("bad", "/llm" + CHAT, "", "Content-Length", "33554433"), 413, "33554432");
    assertRefusal(
        gateway
            .http()
            .get(
                "/llm/v1/realtime",
                "X-User",
                "bad",
                "Connection",
                "Upgrade",
                "Upgrade",
                "websocket"),
        400,
        "WebSocket");
    Http.Reply tooMuch = ask("bad", "/llm" + CHAT, "{\"max_tokens\":60000,\"n\":2}");

    assertRefusal(tooMuch, 429, "2 times 60000 for its output. Lower");
    assertThat(tooMuch.header("x-should-retry")).isEqualTo("false");
    assertThat(tooMuch.header("retry-after-ms")).isNull();
    assertThat(received("bad")).isEmpty();
    assertCharged("llm", "bad", 0);
  }

  @Test
  void anErrorIsFreeButAnUnknownOutcomeCostsTheReservation() {
    assertThat(ask("error", "/llm" + CHAT + "?error", CAPPED).status()).isEqualTo(500);
    assertRefusal(ask("down", "/down" + CHAT, CAPPED), 502, "No connection");
    assertThat(ask("unknown", "/llm" + CHAT + "?garbage", CAPPED).text()).isEqualTo("<html>");
    assertRefusal(ask("unknown", "/llm" + CHAT + "?reset", CAPPED), 502, "closed");
    assertRefusal(ask("unknown", "/slow" + CHAT + "?silent", CAPPED), 504, "200 ms");

    assertCharged("llm", "error", 0);
    assertCharged("down", "down", 0);
    assertCharged("llm", "unknown", 600);
    eventually(() -> assertThat(counted("reserved", "slow")).isEqualTo(300));
  }

  @Test
  void aHangUpCancelsTheUpstreamAndCostsTheReservationOnce() {
    double before = counted("reserved", "fixed");
    for (String script : List.of("silent", "open")) {
      Http.Pending call = begin(script, "/fixed" + CHAT + "?" + script, STREAMED);
      eventually(() -> assertThat(received(script)).hasSize(1));

      call.hangUp();

      eventually(() -> assertThat(received(script).get(0).isClosed()).isTrue());
    }
    eventually(() -> assertThat(counted("reserved", "fixed") - before).isEqualTo(600));
    assertCharged("fixed", "open", 300);
  }

  @Test
  void withoutACapItReservesWhatIsLeft() {
    ask("rest", "/small" + CHAT + "?garbage", CAPPED);
    assertRefusal(ask("rest", "/small" + CHAT, "{\"max_tokens\":800}"), 429, "has only 700 tokens");

    assertThat(ask("rest", "/small" + CHAT + "?garbage", "{}").status()).isEqualTo(200);

    assertLeft("small", "rest", 0);
    assertRefusal(ask("rest", "/small" + CHAT, "{}"), 429, "is used up");
    assertThat(
            ask("pro", "/small" + CHAT + "?garbage", "{}", "X-Plan", "pro")
                .header("X-RateLimit-Remaining"))
        .isEqualTo("976");
    assertThat(ask("staff", "/small" + CHAT, "{\"max_tokens\":5000}").status()).isEqualTo(200);
  }

  @Test
  void debtIsRepaidBeforeTheNextCall() {
    assertThat(ask("debt", "/debt" + CHAT, "{}").status()).isEqualTo(200);
    assertLeft("debt", "debt", 0);

    Http.Reply refusal = ask("debt", "/debt" + CHAT, "{}");

    assertThat(Long.parseLong(refusal.header("retry-after-ms"))).isBetween(40_000L, 60_000L);
    assertThat(refusal.header("x-should-retry")).isNull();
  }

  @Test
  void severalLimitsSettleTogetherBesideARequestLimit() {
    double before = counted("reported", "both");
    assertRefusal(ask("both", "/both" + CHAT, "{\"max_tokens\":5000}"), 429, "1000/day");
    assertThat(ask("both", "/both" + CHAT + "?stream", STREAMED).text()).isEqualTo(WORD + DONE);
    assertThat(ask("both", "/both" + CHAT, CAPPED).status()).isEqualTo(200);
    Http.Reply refusal = ask("both", "/both" + CHAT, CAPPED);

    assertRefusal(refusal, 429, "2/day");
    assertThat(refusal.header("x-should-retry")).isEqualTo("false");
    assertCharged("both", "both", 38);
    assertLeft("second", "both", 1000 - 38);
    assertThat(counted("reported", "both") - before).isEqualTo(38);
  }

  @Test
  void aRequestLimitWithTheBudgetsNameHasItsOwnCountAndOverrides() {
    admin(gateway, "POST", "overrides/both?key=few", "{\"limits\":\"200/day\"}");
    admin(gateway, "POST", "overrides/both:requests?key=often", "{\"limits\":\"9/day\"}");

    assertRefusal(ask("few", "/both" + CHAT, CAPPED), 429, "200/day");
    assertThat(ask("often", "/both" + CHAT, CAPPED).header("RateLimit-Policy"))
        .contains("\"requests_per_day\";q=9;", "\"per_day\";q=100000;");
    assertLeft("both:requests", "often", 8);
    assertCharged("both", "often", 19);
  }

  @Test
  void aKeyMayBeInALargeBody() {
    String body = "{\"user\":\"%s\",\"model\":\"m1\"}".formatted("x".repeat(2_000_000));

    assertThat(ask("model", "/model" + CHAT, body).status()).isEqualTo(200);

    assertCharged("model", "m1", 19);
  }

  @Test
  void aRetriedCallIsSettledOnceInEitherOrder() {
    String large =
        "{\"stream\":true,\"max_tokens\":300,\"user\":\"" + "x".repeat(2_000_000) + "\"}";
    for (String route : List.of("after", "before")) {
      assertThat(ask(route, "/" + route + CHAT + "?flaky", large).status()).isEqualTo(200);

      assertThat(received(route)).hasSize(2);
      assertCharged(route, route, 19);
    }
  }

  @Test
  void aCallThatOutlivesItsClientIsSettledAndItsReplayIsFree() {
    Http.Pending first = begin("once", "/once" + CHAT + "?hold", CAPPED, "Idempotency-Key", "k");
    eventually(() -> assertThat(received("once")).hasSize(1));
    first.hangUp();
    released.add("once");
    assertCharged("once", "once", 19);

    eventually(
        () ->
            assertThat(
                    begin("once", "/once" + CHAT + "?hold", CAPPED, "Idempotency-Key", "k")
                        .reply()
                        .text())
                .isEqualTo(USAGE));

    assertThat(received("once")).hasSize(1);
    assertCharged("once", "once", 19);
  }

  @Test
  void aShadowCountsAndRefusesNothing() {
    assertThat(ask("shadow", "/shadow" + CHAT, "hello").status()).isEqualTo(200);
    assertThat(ask("shadow", "/shadow" + CHAT, "{\"max_tokens\":1e9}").status()).isEqualTo(200);
    assertThat(ask("shadow", "/shadow" + CHAT + "?stream", STREAMED).text()).isEqualTo(WORD + DONE);

    assertCharged("shadow", "shadow", 19);
  }

  @Test
  void aCallMayWaitForItsReservation() {
    List<Http.Reply> replies =
        Crowd.run(3, 3, i -> ask("wait", "/wait" + CHAT + "?garbage", CAPPED));

    assertThat(Crowd.tally(replies)).isEqualTo(Map.of(200, 3));
    eventually(() -> assertThat(counted("reserved", "wait")).isEqualTo(900));
  }

  @Test
  void theClientsKeyStaysInTheGateway() {
    gateway.http().get("/keys/v1/models", "Authorization", "Bearer key-of-ann");
    gateway.http().post("/keys/own?key=key-of-ann&alt=sse", "{}", "X-Goog-Api-Key", "key-of-ann");
    gateway.http().post("/added/v1/messages", "{}", "X-Api-Key", "key-of-ann", "Cookie", "a=b");

    assertThat(upstream.visits("/keys/v1").get(0).header("Authorization")).isNull();
    assertThat(upstream.visits("/keys/own").get(0).header("X-Goog-Api-Key")).isNull();
    assertThat(upstream.visits("/keys/own").get(0).uri()).endsWith("/own?alt=sse");
    Upstream.Visit added = upstream.visits("/added/v1").get(0);
    assertThat(added.headers("X-Api-Key")).containsExactly("theirs");
    assertThat(added.header("Cookie")).isNull();
    assertRefusal(gateway.http().post("/keys/v1/messages", "{}"), 401, "");
  }

  /** Usage takes seconds to reach Redis, which pass while the other tests run. */
  @BeforeAll
  void callAsACustomer() {
    gateway.http().post("/added/bob/messages?echo", USAGE, "X-Api-Key", "key-of-bob");
    gateway.http().get("/added/bob/models", "X-Api-Key", "key-of-bob");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void aCustomersUsageIsOneRowWithTheSettledTokens() {
    String query = "usage?user=bob&period=" + YearMonth.now(ZoneOffset.UTC);
    eventually(
        () ->
            assertThat(read(gateway, query).get("usage").toString())
                .containsOnlyOnce("\"name\"")
                .contains("\"name\":\"added\",\"requests\":2,\"cost\":19,"));
  }

  @Test
  void anotherApiStatesItsCostInItsBody() {
    gateway.http().get("/body/x", "X-User", "stated");
    gateway.http().get("/body/x?garbage", "X-User", "unstated");

    assertCharged("body", "stated", 12);
    assertCharged("body", "unstated", 50);
  }
}
