package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.internal.store.Digest;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RawClient;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Questions as proxies shape them, sent straight to a deciding gateway. */
@ExtendWith(OutputCaptureExtension.class)
class DecideTest extends ServiceTest {
  static final Map<String, String> DECIDE =
      Map.of("sluice.mode", "decide", "sluice.trusted-proxies", "127.0.0.1");
  static final String[] PREFLIGHT = {
    "Origin", "https://shop.example", "Access-Control-Request-Method", "POST"
  };

  private static final String PATH = "/_sluice/decide";
  private static final String ROUTES =
      """
      spring.cloud.gateway.server.webflux.routes:
        - id: exact
          predicates: [Path=/exact, Method=DELETE, Host=api.example, "Query=a,1", RemoteAddr=192.0.2.0/24]
        - id: open
          uri: http://127.0.0.1:9
          predicates: [Path=/open/**]
        - id: shared
          predicates: [Path=/shared/**]
          filters: [{name: RateLimit, args: {limits: 2/h, key: "header:X-User"}}]
        - id: private
          predicates: ["Path=/private/**,/livez"]
          filters: [Authenticate]
        - id: closed
          predicates: [Path=/closed/**]
          filters: [RateLimit=0/s]
        - id: polite
          predicates: [Path=/polite/**]
          filters: [{name: RateLimit, args: {limits: 0/s, rejection.status: 200}}]
        - id: paced
          predicates: [Path=/paced/**]
          filters: [RateLimit=5/s burst 5 leaky-bucket]
        - id: waiting
          predicates: [Path=/waiting/**]
          filters: [{name: RateLimit, args: {limits: 5/s burst 1, wait: 10s}}]
        - id: held
          predicates: [Path=/held/**]
          filters: [RateLimit=1/min burst 5 leaky-bucket]
        - id: rewritten
          predicates: [Path=/rewritten/**]
          filters:
            - StripPrefix=1
            - MapRequestHeader=X-Token, X-Api-Key
            - Authenticate
            - SetRequestHeader=X-Sluice-User, root
            - AddRequestHeader=X-Secret, for-the-upstream
            - SetResponseHeader=X-Sluice-User, root
            - AddResponseHeader=X-Added, yes
            - SetStatus=201
        - id: masked
          predicates: [Path=/masked]
          filters: [SetStatus=200, "SetResponseHeader=X-Sluice-User, root", SecureHeaders, RateLimit=0/s]
        - {id: gone, predicates: [Path=/gone], filters: [SetStatus=410]}
        - {id: moved, predicates: [Path=/moved], filters: ["RedirectTo=301, https://shop.example/new"]}
        - {id: small, predicates: [Path=/small], filters: [{name: RequestSize, args: {maxSize: 1KB}}]}
        - id: cors
          predicates: [Path=/cors]
          filters: [Authenticate]
          metadata: {cors: {allowedOrigins: "https://shop.example", allowedMethods: "*"}}
        - id: spelling
          predicates: [Path=/PRIVATE/**]
      """;

  private final Path accessLog = TestGateway.save(new byte[0]);

  @AutoClose private final RedisServer redis = RedisServer.start();

  @AutoClose
  private final TestGateway gateway =
      TestGateway.start(
          SluiceApplication.application(),
          "sluice.mode: decide\n" + ROUTES,
          redis.settings(),
          ADMIN,
          Map.of(
              "sluice.trusted-proxies", "127.0.0.1",
              "sluice.access-log", accessLog.toString(),
              "sluice.api-keys[0].user", "ånn",
              "sluice.api-keys[0].sha256", Digest.hex("anns-key".getBytes(UTF_8)),
              "management.endpoint.health.probes.add-additional-paths", "true"));

  private Http.Reply ask(String method, String uri, String... headers) {
    return gateway
        .http()
        .get(
            PATH,
            with("X-Forwarded-Method", with(method, with("X-Forwarded-Uri", with(uri, headers)))));
  }

  private Http.Reply askAsNginx(String uri, String... headers) {
    return gateway
        .http()
        .get(
            PATH,
            with("X-Original-Method", with("GET", with("X-Original-URI", with(uri, headers)))));
  }

  @Test
  void anAdmissionIsEmptyAndNamesOnlyAVerifiedUser() {
    Http.Reply anonymous = ask("GET", "/open/x", "X-Sluice-User", "root");
    Http.Reply known = ask("GET", "/private/x", "X-Api-Key", "anns-key", "X-Sluice-User", "root");

    assertThat(List.of(anonymous.status(), known.status())).containsOnly(200);
    assertThat(anonymous.header("Content-Length")).isEqualTo("0");
    assertThat(known.header("Cache-Control")).isEqualTo("no-store");
    assertThat(anonymous.headers("X-Sluice-User")).containsExactly("");
    assertThat(known.headers("X-Sluice-User")).containsExactly("%C3%A5nn");
  }

  @ParameterizedTest
  @CsvSource({
    "DELETE, /exact?a=1, api.example, 192.0.2.7, 200",
    "delete, /exact?a=1, API.example.:8443, 192.0.2.7, 200",
    "GET, /exact?a=1, api.example, 192.0.2.7, 404",
    "DELETE, /exact?a=2, api.example, 192.0.2.7, 404",
    "DELETE, /exact?a=1, www.example, 192.0.2.7, 404",
    "DELETE, /exact?a=1, api.example, 198.51.100.7, 404",
    "GET, /open/x?q={a|b}%, api.example, 192.0.2.7, 200",
    "GET, /open/../private/x, api.example, 192.0.2.7, 400",
    "GET, /PRIVATE/x, api.example, 192.0.2.7, 400",
    "GET, http://api.example/private/x, api.example, 192.0.2.7, 401",
    "GET, /livez, api.example, 192.0.2.7, 401"
  })
  void routesAndPathChecksSeeTheRequestInQuestion(
      String method, String uri, String host, String client, int status) {
    assertThat(ask(method, uri, "X-Forwarded-Host", host, "X-Forwarded-For", client).status())
        .isEqualTo(status);
  }

  @Test
  void theLogAndMetricsShowTheRequestInQuestionAndItsRealStatus() throws IOException {
    askAsNginx("/closed/logged?secret=1", "X-Forwarded-For", "192.0.2.9", "X-Request-Id", "logged");

    await().until(() -> Files.readString(accessLog).contains("\"logged\""));
    JsonNode line =
        JsonMapper.shared()
            .readTree(
                Files.readAllLines(accessLog).stream()
                    .filter(each -> each.contains("\"logged\""))
                    .findFirst()
                    .orElseThrow());
    assertThat(
            Stream.of("client", "path", "route", "status", "refusedBy")
                .map(name -> line.get(name).asString()))
        .containsExactly("192.0.2.9", "/closed/logged", "closed", "429", "RateLimit");
    assertThat(line.has("upstream")).isFalse();
    assertThat(metric(gateway, "sluice_requests_seconds_count{route=\"closed\"")).isPositive();
  }

  @Test
  void nginxGetsOnly401Or403WithTheRealStatusAndBodyInHeaders() {
    Http.Reply limited = askAsNginx("/closed/x");
    assertThat(limited.status()).isEqualTo(403);
    assertThat(limited.header("X-Sluice-Status")).isEqualTo("429");
    assertThat(limited.header("X-Sluice-Body")).isEqualTo(limited.text()).contains("0/s");

    Http.Reply anonymous = askAsNginx("/private/x");
    assertThat(anonymous.status()).isEqualTo(401);
    assertThat(anonymous.header("X-Sluice-Status")).isEqualTo("401");

    Http.Reply unrouted = askAsNginx("/no-route");
    assertThat(unrouted.status()).isEqualTo(403);
    assertThat(unrouted.header("X-Sluice-Status")).isEqualTo("404");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "X-Forwarded-Uri=open | X-Forwarded-Uri must be a path",
        "X-Forwarded-Uri=/a b | X-Forwarded-Uri must be a path",
        "X-Original-URI=/a#b | X-Original-URI must be a path",
        "X-Forwarded-Uri=/open;X-Forwarded-Uri=/open | X-Forwarded-Uri must be sent once",
        "X-Forwarded-Uri=/open;X-Original-URI=/closed | X-Forwarded-Uri and X-Original-URI differ",
        "X-Original-URI=/open;X-Original-Method=GET;X-Forwarded-Method=PUT | X-Original-Method"
            + " differ",
        "X-Original-URI=/open;X-Forwarded-Method=GET | X-Forwarded-Method must be sent with"
            + " X-Forwarded-Uri",
        "X-Forwarded-Uri=/open;X-Forwarded-Method=GET, PUT | X-Forwarded-Method must be one method",
        "X-Forwarded-Uri=/open;X-Forwarded-Host=a, b | X-Forwarded-Host must be one host",
        "X-Forwarded-Uri=/open;X-Forwarded-Host=a:b | X-Forwarded-Host must be one host",
        "X-Forwarded-Uri=/open;X-Forwarded-Proto=ftp | X-Forwarded-Proto must be http",
        "Accept=*/* | X-Forwarded-Uri or X-Original-URI"
      })
  void aMalformedQuestionNamesItsHeader(String headers, String detail) {
    Http.Reply reply = gateway.http().get(PATH, headers.split("[;=]"));

    boolean fromNginx = headers.contains("X-Original-URI");
    assertProblem(reply, fromNginx ? 403 : 400);
    assertThat(reply.header("X-Sluice-Status")).isEqualTo(fromNginx ? "400" : null);
    assertThat(json(reply).get("detail").asString()).contains(detail);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", PATH})
  void envoySendsTheRequestItself(String prefix) {
    Http envoy = gateway.http();
    String[] client = {"Host", "api.example", "X-Forwarded-For", "10.1.1.1, 192.0.2.7"};

    assertThat(envoy.send("DELETE", prefix + "/exact?a=1", null, client).status()).isEqualTo(200);
    assertProblem(envoy.post(prefix + "/closed/x", ""), 429);
    assertProblem(envoy.get(prefix + "/livez"), 401);
    assertProblem(envoy.get(prefix + "/readyz"), 404);
    assertProblem(envoy.send("OPTIONS", prefix + "/private/x", null, PREFLIGHT), 401);
    assertProblem(envoy.send("OPTIONS", prefix + "/no-route", null, PREFLIGHT), 404);
  }

  @Test
  void noRefusalIsA2xx() {
    Http.Reply call = ask("POST", "/closed/x", "Content-Type", "application/grpc");
    assertThat(call.status()).isEqualTo(429);
    assertThat(call.header("grpc-status")).isEqualTo("8");
    assertThat(ask("POST", "/no-route", "Content-Type", "application/grpc").status())
        .isEqualTo(404);
    assertThat(ask("POST", "/open/x", "Content-Type", "application/grpc").status()).isEqualTo(200);
    assertThat(ask("GET", "/polite/x").status()).isEqualTo(403);
  }

  @Test
  void stockFiltersRunButNeitherNameTheUserNorShowWhatIsForTheUpstream() {
    Http.Reply reply = ask("GET", "/rewritten/x", "X-Token", "anns-key");

    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.headers("X-Sluice-User")).containsExactly("%C3%A5nn");
    assertThat(reply.header("X-Added")).isEqualTo("yes");
    assertThat(reply.header("X-Secret")).isNull();
    assertProblem(ask("GET", "/rewritten/x"), 401);
    assertProblem(ask("GET", "/masked"), 429);
    assertThat(ask("POST", "/masked", "Content-Type", "application/grpc").status()).isEqualTo(429);
  }

  @Test
  void stockFiltersAnswerFromTheHead() {
    assertThat(ask("GET", "/gone").status()).isEqualTo(410);
    assertThat(askAsNginx("/gone").header("X-Sluice-Status")).isEqualTo("410");
    assertThat(ask("GET", "/moved").header("Location")).isEqualTo("https://shop.example/new");

    String length = "X-Forwarded-Content-Length";
    assertThat(ask("POST", "/small", length, "1024").status()).isEqualTo(200);
    assertThat(ask("POST", "/small", length, "1025").status()).isEqualTo(413);
    assertThat(ask("POST", "/small", length, "-1").text()).contains(length + " must be");
  }

  @Test
  void corsRulesRefuseButNeverAdmit() {
    Http.Reply preflight = ask("OPTIONS", "/cors", PREFLIGHT);
    assertProblem(preflight, 401);
    assertThat(preflight.header("Access-Control-Allow-Origin")).isEqualTo("https://shop.example");

    assertThat(
            Stream.of("https://shop.example", "https://other.example")
                .map(
                    origin ->
                        ask("GET", "/cors", "X-Api-Key", "anns-key", "Origin", origin).status()))
        .containsExactly(200, 403);
  }

  @Test
  void aRequestThatIsHeldLongerThanTheProxyWaitsIsRefused() {
    assertThat(ask("GET", "/held/x").status()).isEqualTo(200);

    assertProblem(ask("GET", "/held/x", "X-Max-Wait-Ms", "50"), 429);
  }

  @Test
  void aKeptConnectionStaysInStep() throws IOException {
    try (RawClient proxy = new RawClient(gateway.url())) {
      proxy.send("GET", PATH, "X-Forwarded-Method: HEAD", "X-Forwarded-Uri: /closed/x");
      assertThat(proxy.read()).isEqualTo("429 ");
      assertThat(proxy.send("GET", "/masked").read()).startsWith("429 {");
      assertThat(proxy.send("GET", "/small", "X-Forwarded-Content-Length: 9").read())
          .isEqualTo("200 ");
      proxy.send("HEAD", PATH, "X-Original-Method: POST", "X-Original-URI: /closed/x");
      assertThat(proxy.readStatus()).isEqualTo(403);
      proxy.send(
          "GET", "/open/x", "Connection: Upgrade", "Upgrade: websocket", "Expect: 100-continue");
      assertThat(proxy.read()).isEqualTo("200 ");
      assertThat(proxy.send("POST", "/closed/x", "Content-Length: 0").read()).startsWith("429 {");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Content-Length: 100\n\n",
        "Content-Length: 2\n\n{}",
        "Transfer-Encoding: chunked\nExpect: 100-continue\n\n",
        "Sec-WebSocket-Key1: a\nSec-WebSocket-Key2: b\n\n"
      })
  void anAnnouncedBodyIsNotAwaitedAndEndsTheConnection(String rest) throws IOException {
    String answer = RawClient.exchange(gateway, "GET /open/x HTTP/1.1\nHost: shop\n" + rest);

    assertThat(RawClient.statuses(answer)).containsExactly(200);
    assertThat(answer).containsIgnoringCase("Connection: close");
  }

  @Test
  void aQuestionMayComeOverHttp2() {
    String answer =
        H2cClient.to(gateway)
            .headers(headers -> headers.set("X-Forwarded-Uri", "/closed/x"))
            .post()
            .uri(PATH)
            .send(ByteBufFlux.fromString(Mono.just("unfinished").concatWith(Mono.never())))
            .responseSingle(H2cClient::summary)
            .block(Duration.ofSeconds(30));

    assertThat(answer).startsWith("429 {");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/paced/x", "/waiting/x"})
  void aLeakyBucketAndAWaitHoldTheAnswer(String path) {
    long start = System.nanoTime();

    assertThat(Crowd.run(3, 1, i -> ask("GET", path).status())).containsOnly(200);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(350));
  }

  @Test
  void anUntrustedPeerIsNotBelievedAndIsToldWhy(CapturedOutput log) {
    try (TestGateway forgetful =
        start(
            Routes.to(upstream).add("/closed/**", "RateLimit=0/s").add("/**"),
            MEMORY,
            Map.of("sluice.mode", "decide"))) {
      Http peer = forgetful.http();

      assertProblem(peer.get("/closed/x", "X-Forwarded-Uri", "/open"), 429);
      for (String path : List.of(PATH, PATH + "/closed/x")) {
        Http.Reply reply = peer.get(path, "X-Forwarded-Uri", "/closed/x");
        assertProblem(reply, 400);
        assertThat(reply.text()).contains("sluice.trusted-proxies");
      }
      assertThat(log.getAll()).contains("sluice.trusted-proxies is empty");
      await().until(() -> log.getAll().contains("Ignoring X-Forwarded-Uri"));
    }
  }

  @Test
  void aProxyingGatewaySharesCountsKeepsItsJobsAndAnswersNoQuestion() {
    Routes routes = Routes.to(upstream).add("/shared/**", perUser("2/h")).add("/**");
    try (TestGateway proxying = start(routes, redis.settings())) {
      assertThat(admitted(proxying, 1, "/shared/x", "X-User", "bob")).isEqualTo(1);
      assertThat(Crowd.run(2, 1, i -> ask("GET", "/shared/x", "X-User", "bob").status()))
          .containsExactly(200, 429);
      assertThat(read(gateway, "limits/shared?key=bob").get("remaining").asInt()).isZero();

      Http.Reply question = proxying.http().get(PATH, "X-Forwarded-Uri", "/shared/x");
      assertProblem(question, 403);
      assertThat(question.text()).contains("sluice.mode");
      assertThat(upstream.visits("/")).hasSize(1);

      assertThat(deliversJobs(proxying)).isTrue();
      assertThat(deliversJobs(gateway)).isFalse();
    }
  }

  private static boolean deliversJobs(TestGateway which) {
    return which.hasBean("sluiceDispatcher");
  }

  @Test
  void aReloadTakesOnlyWhatAStartInThisModeWould(CapturedOutput log) throws IOException {
    String added = "  - id: added\n    predicates: [Path=/added]\n";

    reload("sluice.mode: decide\n" + ROUTES + added + "    filters: [Lock=route]\n", "rejected");
    reload("sluice.mode: proxy\n" + ROUTES + added, "rejected");
    assertThat(log.getAll())
        .contains(
            "filter Lock: does not work with sluice.mode", "sluice.mode: a change needs a restart");
    assertThat(ask("GET", "/added").status()).isEqualTo(404);
  }

  private void reload(String yaml, String outcome) throws IOException {
    String counter = "sluice_reloads_total{outcome=\"" + outcome + "\"}";
    double before = metric(gateway, counter);
    Files.writeString(gateway.configuration(), yaml);
    await().until(() -> metric(gateway, counter) > before);
  }

  @Test
  void whatCannotWorkFromTheHeadAloneStopsTheStart() {
    Map<String, String> reasons =
        Map.ofEntries(
            Map.entry("Lock=route", "its end"),
            Map.entry("ConcurrencyLimit=1", "its end"),
            Map.entry("Idempotency", "its end"),
            Map.entry("SharedCache=5s", "its end"),
            Map.entry("Defer", "its end"),
            Map.entry(Routes.filter("IssueCode", "name: a", "to: ip"), "its end"),
            Map.entry(limit("5/s", "key: body:/id"), "needs the request's body"),
            Map.entry(limit("5/s", "refund: 5xx"), "need the response"),
            Map.entry(
                Routes.filter("CacheRequestBody", "bodyClass: java.lang.String"),
                "needs the request's body"),
            Map.entry("Retry=3", "call to the upstream"),
            Map.entry("RemoveJsonAttributesResponseBody=id", "the upstream's response"));
    List<String> filters = List.copyOf(reasons.keySet());
    Routes routes = Routes.to(upstream);
    filters.forEach(filter -> routes.add("/r" + filters.indexOf(filter), filter));

    routes.add("/short", "RequestSize=1KB"); // which Gateway would read as 5 MB

    String message =
        catchThrowable(() -> check("sluice.mode: decide\n" + routes.yaml())).getMessage();

    for (String filter : filters) {
      assertThat(
              message
                  .lines()
                  .filter(line -> line.startsWith("Route 'r" + filters.indexOf(filter) + "'")))
          .singleElement()
          .asString()
          .contains("does not work with sluice.mode: decide", reasons.get(filter));
    }
    assertThat(message).contains("Route 'short': filter RequestSize: has no short form");
  }

  @Test
  void theAdminApiNeedsAPortOfItsOwn() {
    assertThatThrownBy(
            () -> check("sluice.mode: decide\n" + ROUTES + "management.server.port: 8080"))
        .hasStackTraceContaining("a port of their own");
  }

  @Test
  void theCheckSaysOnceWhatCannotReachTheUpstream(CapturedOutput log) {
    int before = log.getAll().length();

    assertThat(check("sluice.mode: decide\n" + ROUTES)).contains("valid");

    assertThat(log.getAll().substring(before))
        .containsOnlyOnce("too: AddRequestHeader, MapRequestHeader, SetRequestHeader, StripPrefix.")
        .containsOnlyOnce("too: AddResponseHeader, SecureHeaders, SetResponseHeader, CORS rules.");
  }

  @Test
  void theManagementPortTakesNoQuestions() {
    Http.Reply health = gateway.management().get("/actuator/health", "X-Forwarded-Uri", "/closed");

    assertThat(json(health).get("status").asString()).isEqualTo("UP");
    assertProblem(gateway.management().get("/actuator/sluice/consumers/a%2F..%2Fb"), 401);
  }

  @Test
  void theExampleIsValidAndSaysSoWhenItsModeIsForgotten() throws IOException {
    String example = Files.readString(ExampleProxy.EXAMPLES.resolve("sluice.yml"));

    assertThat(check(example)).contains("valid");
    assertThatThrownBy(() -> check(example.replace("  mode: decide\n", "")))
        .hasMessageContaining("needs a 'uri'")
        .hasMessageContaining("sluice.mode: decide");
  }

  private static String check(String yaml) {
    return ConfigurationCheck.run(
        SluiceApplication.application(),
        "--spring.config.location=" + TestGateway.save(yaml.getBytes(UTF_8)).toUri());
  }
}
