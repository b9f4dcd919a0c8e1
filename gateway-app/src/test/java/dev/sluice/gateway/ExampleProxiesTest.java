package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.util.Base64URL;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.gateway.ExampleProxy.Kind;
import dev.sluice.gateway.ExampleProxy.Outage;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.FlakyLink;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** The files of examples/proxies, run by the real nginx, Caddy and Traefik. */
@Tag("slow")
class ExampleProxiesTest extends ServiceTest {
  private static final String JWT = "spring.security.oauth2.resourceserver.jwt.";
  private static final String USER = "X-Sluice-User";

  @AutoClose
  private final TestGateway sluice =
      start(
          Routes.to("no://op")
              .add("/open/**")
              .add("/api/**", perUser("2/h"))
              .add("/example-files/**", perUser("2/h"))
              .add("/address/**", limit("2/h", "key: ip+query:proxy"))
              .add("/private/**", "Authenticate", limit("1000/h"))
              .add("/small/**", Routes.filter("RequestSize", "maxSize: 1KB"))
              .add("/moved/**", "RedirectTo=308, https://shop.example/new")
              .add("/closed/**", limit("0/s", "rejection.status: 403"))
              .add("/worded/**", limit("0/s", "rejection.body: \"Später,\\nbitte\"")),
          MEMORY,
          DecideTest.DECIDE,
          Map.of(
              "sluice.api-keys[0].user",
              "ann",
              "sluice.api-keys[0].sha256",
              Digest.hex("anns-key".getBytes(UTF_8)),
              JWT + "audiences",
              "shop",
              JWT + "jwk-set-uri",
              upstream.url() + "/jwks?status=500"));

  private final int sluicePort = URI.create(sluice.url()).getPort();

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  abstract class Contract {
    final Kind kind;
    @AutoClose final Upstream service = Upstream.start();
    @AutoClose ExampleProxy proxy;
    Http http;

    Contract(Kind kind) {
      this.kind = kind;
    }

    @BeforeAll
    void startProxy() throws IOException {
      proxy = new ExampleProxy(kind, Outage.REFUSE, sluicePort, service.port());
      http = proxy.ready("/open").http();
    }

    /** A key that no other test spends. */
    String[] as(String user, String... headers) {
      return with("X-User", with(kind + user, headers));
    }

    /** The example with a user's own lines added. */
    ExampleProxy ownSetup(Outage outage, UnaryOperator<String> edit) throws IOException {
      return new ExampleProxy(kind, outage, sluicePort, service.port(), edit).ready("/open");
    }

    Upstream.Visit visitOf(String path) {
      assertThat(service.visits(path)).hasSize(1);
      return service.visits(path).get(0);
    }

    @Test
    void aClientOverItsLimitGetsSluicesOwn429() {
      List<Http.Reply> replies = Crowd.run(3, 1, i -> http.get("/api/limited", as("limited")));

      assertThat(replies).extracting(Http.Reply::status).containsExactly(200, 200, 429);
      Http.Reply refusal = replies.get(2);
      assertProblem(refusal, 429);
      assertThat(json(refusal).get("detail").asString()).contains("2/h");
      assertThat(Long.valueOf(refusal.header("Retry-After"))).isBetween(1700L, 1800L);
      assertThat(refusal.header("RateLimit")).contains("r=0");
      assertThat(refusal.header("RateLimit-Policy")).contains("q=2");
      assertThat(refusal.header("X-RateLimit-Remaining")).isEqualTo("0");
      assertThat(refusal.header("X-Request-Id")).isNotEmpty();
      assertThat(service.visits("/api/limited")).hasSize(2);
    }

    @Test
    void anAdmittedClientGetsTheRateLimitHeadersWhereTheProxyAllows() {
      Http.Reply reply = http.get("/api/headers?h.Content-Type=text/csv", as("headers"));

      assertThat(reply.headers("Content-Type")).containsExactly("text/csv");
      assertThat(reply.header(USER)).isNull();
      assertThat(reply.header("Cache-Control")).isNull();
      assertThat(visitOf("/api/headers").header("X-Request-Id")).isNotEmpty();
      if (kind != Kind.TRAEFIK) {
        assertThat(reply.header("RateLimit")).contains("r=1");
        assertThat(reply.header("RateLimit-Policy")).contains("q=2");
        assertThat(reply.header("X-RateLimit-Limit")).isEqualTo("2");
        assertThat(reply.header("X-RateLimit-Remaining")).isEqualTo("1");
        assertThat(reply.header("X-RateLimit-Reset")).isNotEmpty();
        assertThat(reply.header("Access-Control-Expose-Headers")).contains("RateLimit");
      }
      Http.Reply unlimited = http.get("/open/headers?h.X-Request-Id=own");
      assertThat(unlimited.header("RateLimit")).isNull();
      assertThat(unlimited.headers("X-Request-Id")).containsExactly("own");
    }

    @Test
    void otherRefusalsKeepTheirStatusAndBody() {
      Http.Reply anonymous = http.get("/private/x");
      assertProblem(anonymous, 401);
      assertThat(anonymous.headers("WWW-Authenticate")).containsExactly("Bearer");
      assertProblem(http.get("/closed/x"), 403);
      assertProblem(http.get("/no-route"), 404);
      Http.Reply moved = http.get("/moved/x");
      assertThat(moved.status()).isEqualTo(308);
      assertThat(moved.headers("Location")).containsExactly("https://shop.example/new");
      assertProblem(http.get("/open/..%2Fprivate/x"), 400);

      String token = Base64URL.encode("{\"alg\":\"RS256\"}") + ".e30.c2ln";
      Http.Reply issuerDown = http.get("/private/x", "Authorization", "Bearer " + token);
      assertProblem(issuerDown, 503);
      assertThat(issuerDown.header("Retry-After")).isNotNull();

      Http.Reply worded = http.get("/worded/x");
      assertThat(worded.status()).isEqualTo(429);
      assertThat(worded.header("Content-Type")).startsWith("text/plain");
      assertThat(worded.text()).isEqualToNormalizingWhitespace("Später, bitte");
      assertThat(Stream.of("/private/x", "/closed", "/no-route", "/worded").map(service::visits))
          .allMatch(List::isEmpty);
    }

    @Test
    void neitherHeadNorGrpcNorAPreflightPassesARefusal() {
      assertThat(http.send("HEAD", "/worded/x", null).status()).isEqualTo(429);
      assertThat(http.post("/worded/x", "", "Content-Type", "application/grpc").status())
          .isEqualTo(429);
      assertProblem(http.send("OPTIONS", "/private/x", null, DecideTest.PREFLIGHT), 401);
    }

    @Test
    void theServicesOwnRefusalsPassUnchanged() {
      for (int status : List.of(401, 403, 502)) {
        Http.Reply reply = http.get("/open/own" + status + "?status=" + status);
        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.text()).contains("visit");
        visitOf("/open/own" + status);
      }
    }

    @Test
    void theServiceGetsTheVerifiedUserAndNeverTheClientsOwn() {
      String[] forged = {USER, "root", "X_Sluice_User", "root", "X-Sluice_User", "root"};
      http.get("/private/known", with("X-Api-Key", with("anns-key", forged)));
      http.get("/private/hop", "X-Api-Key", "anns-key", "Connection", USER);
      http.get("/open/anonymous", forged);

      assertThat(visitOf("/private/known").headers(USER)).containsExactly("ann");
      assertThat(visitOf("/private/hop").headers(USER)).containsExactly("ann");
      assertNoUser(visitOf("/open/anonymous"));
    }

    private void assertNoUser(Upstream.Visit visit) {
      assertThat(Stream.of(USER, "X_Sluice_User", "X-Sluice_User").map(visit::headers))
          .allSatisfy(values -> assertThat(values).isSubsetOf(""));
    }

    @Test
    void whatAClientWritesDoesNotAlterTheDecision() {
      List<Http.Reply> replies =
          Crowd.run(
              3,
              1,
              i ->
                  http.get(
                      "/address/x?proxy=" + kind,
                      "X-Forwarded-For",
                      "192.0.2." + i,
                      "X-Forwarded-Uri",
                      "/open/a",
                      "X-Forwarded-Method",
                      "PUT",
                      "X-Forwarded-Host",
                      "not a host",
                      "X-Forwarded-Proto",
                      "gopher",
                      "X-Original-URI",
                      "/open/b",
                      "X-Original-Method",
                      "DELETE",
                      "X-Sluice-Status",
                      "200",
                      USER,
                      "user" + i));

      assertThat(replies).extracting(Http.Reply::status).containsExactly(200, 200, 429);
      assertProblem(http.get("/private/x", "Connection", "X-Forwarded-Uri, X-Original-URI"), 401);
      assertThat(http.get("/_sluice/decide/open/x").status()).isEqualTo(400);
    }

    @Test
    void aBodyReachesTheServiceWhole() {
      String body = "x".repeat(200_000);

      assertThat(http.post("/api/body?echo", body, as("body")).text()).isEqualTo(body);
      assertThat(
              http.post("/api/body?echo", body, as("body", "Transfer-Encoding", "chunked")).text())
          .isEqualTo(body);
      assertProblem(http.post("/api/body?echo", "{}", as("body")), 429);
      if (kind != Kind.TRAEFIK) { // which does not tell the length
        assertThat(http.post("/small/x", "x".repeat(2000)).status()).isEqualTo(413);
      }
    }

    @Test
    void aWebSocketIsChargedAtItsHandshake() throws IOException {
      DisposableServer echo =
          HttpServer.create()
              .host(Ports.LOOPBACK)
              .handle(
                  (request, response) ->
                      request.uri().equals("/open")
                          ? response.sendString(Mono.just("visit"))
                          : response.sendWebsocket(
                              (in, out) -> out.sendString(in.receive().asString())))
              .bindNow();
      try (ExampleProxy front = new ExampleProxy(kind, Outage.REFUSE, sluicePort, echo.port())) {
        front.ready("/open");
        assertThat(echoed(front, "one")).isEqualTo("one");
        assertThat(echoed(front, "two")).isEqualTo("two");
        assertProblem(
            front
                .http()
                .get("/api/chat", as("chat", "Connection", "Upgrade", "Upgrade", "websocket")),
            429);
      } finally {
        echo.disposeNow();
      }
    }

    private String echoed(ExampleProxy front, String message) {
      return HttpClient.newConnection()
          .headers(headers -> headers.set("X-User", kind + "chat"))
          .websocket()
          .uri("ws://127.0.0.1:" + front.port + "/api/chat")
          .handle(
              (in, out) ->
                  out.sendString(Mono.just(message)).then().then(in.receive().asString().next()))
          .blockFirst(Duration.ofSeconds(30));
    }

    @Test
    void whileSluiceIsSlowOrDownTheFileRefusesAndItsAlternativeLetsThrough() throws IOException {
      try (FlakyLink link = FlakyLink.to(sluicePort);
          ExampleProxy strict = new ExampleProxy(kind, Outage.REFUSE, link.port(), service.port());
          ExampleProxy lenient =
              new ExampleProxy(kind, Outage.LET_THROUGH, link.port(), service.port())) {
        strict.ready("/open");
        lenient.ready("/open");
        assertProblem(lenient.http().get("/private/x"), 401);
        assertThat(lenient.http().get("/worded/x").status()).isEqualTo(429);
        assertThat(lenient.http().post("/open/once?reset=head", "{}").status()).isEqualTo(502);
        visitOf("/open/once");

        link.delayReplies(Duration.ofMinutes(1));
        Http.Pending held = strict.http().begin("GET", "/open/outage", null);
        assertThat(lenient.http().post("/private/slow?echo", "{}", USER, "root").text())
            .isEqualTo("{}");
        int refusal = kind == Kind.TRAEFIK ? 500 : 503;
        if (kind != Kind.TRAEFIK) { // which would wait for 30 s
          assertThat(held.reply().status()).isEqualTo(refusal);
        }

        link.close();
        assertThat(held.reply().status()).isEqualTo(refusal);
        assertThat(strict.http().get("/open/outage").status()).isEqualTo(refusal);
        assertThat(lenient.http().post("/private/down?echo", "{}", USER, "root").text())
            .isEqualTo("{}");

        assertThat(service.visits("/open/outage")).isEmpty();
        assertNoUser(visitOf("/private/slow"));
        assertNoUser(visitOf("/private/down"));
      }
    }
  }

  @Nested
  class Nginx extends Contract {
    Nginx() {
      super(Kind.NGINX);
    }

    @Test
    void anInternalRedirectIsChargedOnce() throws IOException {
      Path files = Files.createDirectories(proxy.folder.resolve("html/example-files"));
      Files.writeString(files.resolve("index.html"), "home");

      Http.Reply byIndex = http.get("/example-files/", as("files"));
      Http.Reply byTryFiles = http.get("/example-files/missing", as("files"));

      assertThat(List.of(byIndex.text(), byTryFiles.text())).containsOnly("home");
      assertThat(byIndex.headers("Content-Type")).containsExactly("text/html");
      assertThat(byIndex.header("X-RateLimit-Remaining")).isEqualTo("1");
      assertThat(byTryFiles.header("X-RateLimit-Remaining")).isEqualTo("0");
      assertProblem(http.get("/example-files/", as("files")), 429);
    }

    @Test
    void aSitesOwnDirectivesLetNothingPast() throws IOException {
      String server =
          """
          include nginx/sluice-server.conf;
          rewrite ^/_ /open last;
          proxy_cache all;
          proxy_cache_valid 200 1m;
          proxy_ignore_headers Cache-Control;
          satisfy any;
          error_page 500 = /welcome;
          location = /welcome { return 200 welcome; }
          location /open/forgotten { satisfy all; proxy_pass http://service; }
          location /private/ {
            include nginx/sluice-location.conf;
            allow all;
            error_page 401 403 500 /open;
            proxy_pass http://service;
          }
          """;
      try (ExampleProxy own =
          ownSetup(
              Outage.REFUSE,
              text ->
                  text.replace("include nginx/sluice-server.conf;", server)
                      .replace(
                          "access_log off;",
                          "access_log off; proxy_cache_path cache keys_zone=all:1m;"))) {
        Http site = own.http();

        assertThat(site.get("/private/first", "X-Api-Key", "anns-key").status()).isEqualTo(200);
        assertProblem(site.get("/private/second"), 401);
        assertThat(site.get("/open/forgotten", USER, "root").text()).isEqualTo("welcome");
        assertThat(service.visits("/open/forgotten")).isEmpty();
      }
    }

    @Test
    void itsOwn403StaysA403() throws IOException {
      Files.createDirectories(proxy.folder.resolve("html/example-files/unlisted"));

      Http.Reply reply = http.get("/example-files/unlisted/", as("unlisted"));

      assertThat(reply.status()).isEqualTo(403);
      assertThat(reply.text()).contains("Forbidden");
    }
  }

  @Nested
  class Caddy extends Contract {
    Caddy() {
      super(Kind.CADDY);
    }

    @Test
    void aSitesOwnDirectivesLetNothingPastAndKeepTheirErrors() throws IOException {
      String site =
          """
          error /open/gone 410
          handle /open/files/* {
            file_server
          }
          handle_path /private/* {
            rewrite * /open{path}
            reverse_proxy 127.0.0.1:9000
          }
          reverse_proxy 127.0.0.1:9000
          """;
      try (ExampleProxy own =
          ownSetup(
              Outage.LET_THROUGH, text -> text.replace("reverse_proxy 127.0.0.1:9000", site))) {
        assertThat(own.http().get("/open/gone").status()).isEqualTo(410);
        assertThat(own.http().get("/open/files/missing").status()).isEqualTo(404);
        assertProblem(own.http().get("/private/stripped"), 401);

        own.http().get("/private/stripped", "X-Api-Key", "anns-key", USER, "root");
        assertThat(visitOf("/open/stripped").headers(USER)).containsExactly("ann");
      }
    }
  }

  @Nested
  class Traefik extends Contract {
    Traefik() {
      super(Kind.TRAEFIK);
    }

    @Test
    void sluiceSeesThePathBeforeARouterStripsIt() throws IOException {
      String router =
          """
          # Your routers
          http:
            middlewares:
              strip: {stripPrefix: {prefixes: [/private]}}
            routers:
              own: {rule: PathPrefix(`/private/`), middlewares: [strip], service: service}
          """;
      try (ExampleProxy own =
          ownSetup(
              Outage.REFUSE,
              text ->
                  text.replace("# Your routers need no change.\nhttp:\n  routers:\n", router))) {
        assertProblem(own.http().get("/private/open/stripped"), 401);

        own.http().get("/private/open/stripped", "X-Api-Key", "anns-key");
        assertThat(visitOf("/open/stripped").headers(USER)).containsExactly("ann");
      }
    }
  }
}
