package dev.sluice.gateway;

import static dev.sluice.testkit.RawUpstream.ok;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RawClient;
import dev.sluice.testkit.RawUpstream;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TcpServer;
import dev.sluice.testkit.TestGateway;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A response belongs to one request, whatever the upstream does to its connections. */
@Tag("slow")
class UpstreamConnectionsTest extends ServiceTest {
  private static final String POOL = "spring.cloud.gateway.server.webflux.httpclient.pool.";
  private static final String CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n";
  private static final String STREAM = CHUNKED + "Content-Type: text/event-stream\r\n\r\n";

  @AutoClose private final RawUpstream raw = RawUpstream.start(UpstreamConnectionsTest::answer);

  @AutoClose private final TcpServer impatient = answeringEarly();

  @AutoClose
  private final TestGateway gateway =
      start(
          Routes.to(raw.url())
              .add("/plain/**")
              .add("/lock/**", "Lock=query:key")
              .add("/once/**", Routes.filter("Idempotency", "methods: PUT"))
              .add("/quick/**")
              .metadata("response-timeout: 300ms")
              .addTo("http://127.0.0.1:" + impatient.port(), "/early/**")
              .addTo(upstream.url(), "/upload/**")
              .metadata("response-timeout: 300"),
          MEMORY,
          clientSettings());

  Map<String, String> clientSettings() {
    return Map.of();
  }

  private static void answer(RawUpstream.Request request) throws IOException {
    String own = ok(request.target());
    switch (request.target().replaceAll(".*/|\\?.*", "")) {
      case "forged" -> request.write(own + ok("forged", "Set-Cookie: a=b"));
      case "fragment" -> request.write(own + "HTTP/1.");
      case "newline" -> request.write(own + "\r\n");
      case "no-content" -> request.write("HTTP/1.1 204 None\r\nContent-Length: 2\r\n\r\nno");
      case "late" -> {
        request.write(own);
        request.pause(50);
        request.write(ok("forged"));
      }
      case "closing" -> request.write(ok("x", "Connection: close"));
      case "old-version" -> request.write("HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\nx");
      case "short-lived" -> request.write(ok("", "Keep-Alive: max=9, timeout=2"));
      case "long-lived" -> request.write(ok("", "Keep-Alive: timeout=30"));
      case "stale" -> {
        if (request.isOnReusedConnection()) {
          request.reset();
        } else {
          request.write(own);
        }
      }
      case "dead" -> request.close();
      case "begun" -> {
        request.write("HTTP/1.1 103 Early Hints\r\n\r\n");
        request.close();
      }
      case "cookies" -> request.write(ok("", "Set-Cookie: a=" + "c".repeat(64_000)));
      case "huge" -> request.write(ok("", "Set-Cookie: a=" + "c".repeat(66_000)));
      case "garbage" -> request.write("SSH-2.0-OpenSSH\r\n\r\n");
      case "upgrade" -> request.write("HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n");
      case "status" -> request.write("HTTP/1.1 1000 Odd\r\nContent-Length: 0\r\n\r\n");
      case "coding" ->
          request.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n");
      case "silent" -> {}
      case "stall" -> request.write(CHUNKED + "\r\n1\r\nx\r\n");
      case "cut" -> {
        request.write(CHUNKED + "\r\n1\r\nx\r\n");
        request.pause(100);
        request.reset();
      }
      case "events" -> {
        request.write(STREAM);
        request.pause(700);
        request.write("5\r\nevent\r\n0\r\n\r\n");
      }
      case "quiet-events" -> request.write(STREAM);
      case "trailers" -> request.write(CHUNKED + "\r\n1\r\nx\r\n0\r\nDigest: abc\r\n\r\n");
      default -> request.write(own);
    }
  }

  /** Reads the start of an upload, answers, and closes with the rest unread. */
  private static TcpServer answeringEarly() {
    TcpServer server = new TcpServer("impatient");
    server.start(
        socket -> {
          String start = new String(socket.getInputStream().readNBytes(300_000), UTF_8);
          String response =
              start.startsWith("POST /early/refuse")
                  ? "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno"
                  : "HTTP/1.1 200 OK\r\n\r\nhalf";
          socket.getOutputStream().write(response.getBytes(UTF_8));
          socket.setSoLinger(true, 0);
        });
    return server;
  }

  @Test
  void aRefusalInTheMiddleOfAnUploadReachesTheClient() {
    assertThat(
            Crowd.run(
                5, 1, i -> gateway.http().send("POST", "/early/refuse", new byte[8 << 20]).text()))
        .containsOnly("no");
  }

  @RepeatedTest(5)
  void aResetInTheMiddleOfAnUploadDoesNotEndABodyThatHasNoLength() {
    Http.Pending upload = gateway.http().begin("POST", "/early/cut", new byte[8 << 20]);
    try {
      assertProblem(upload.reply(), 502);
    } catch (UncheckedIOException incomplete) {
      assertThat(incomplete).hasMessageContaining("No complete response");
    }
  }

  private RawClient connect() throws IOException {
    return new RawClient(gateway.url());
  }

  @ParameterizedTest
  @ValueSource(strings = {"forged", "fragment", "newline", "no-content", "late"})
  void bytesAfterAResponseCloseTheConnection(String fault) throws IOException {
    try (RawClient client = connect()) {
      client.send("GET", "/plain/" + fault);
      assertThat(fault.equals("no-content") ? client.readStatus() + " " : client.read())
          .isIn("204 ", "200 /plain/" + fault);
      await().atMost(Duration.ofSeconds(2)).until(raw.requests("/plain/" + fault).get(0)::isClosed);
      assertThat(client.send("GET", "/plain/next").read()).isEqualTo("200 /plain/next");
    }
  }

  @Test
  void aBodyAfterTheAnswerToHeadClosesTheConnection() {
    assertThat(gateway.http().send("HEAD", "/plain/head", null).header("Content-Length"))
        .isEqualTo("11");
    await().atMost(Duration.ofSeconds(2)).until(raw.requests("/plain/head").get(0)::isClosed);
  }

  @Test
  void anIdleConnectionIsKeptForAsLongAsTheUpstreamSays() throws IOException {
    try (RawClient first = connect();
        RawClient second = connect();
        RawClient third = connect()) {
      // New connections go to the event loops in turn, and each loop has its own pool.
      first.send("GET", "/plain/long-lived").read();
      second.send("GET", "/plain/unsaid").read();
      third.send("GET", "/plain/short-lived").read();
      await().atMost(Duration.ofSeconds(2)).until(raw.requests("/plain/short").get(0)::isClosed);
      assertThat(raw.requests("/plain/unsaid").get(0).isClosed()).isFalse();
      await().atMost(Duration.ofSeconds(5)).until(raw.requests("/plain/unsaid").get(0)::isClosed);
      assertThat(raw.requests("/plain/long-lived").get(0).isClosed()).isFalse();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GET, /plain/1/stale, 200, 2",
    "PUT, /plain/2/stale, 200, 2",
    "POST, /plain/3/stale, 502, 1",
    "GET, /lock/4/stale?key=4, 502, 1",
    "PUT, /once/5/stale, 502, 1",
    "GET, /plain/6/dead, 502, 2",
    "GET, /plain/7/begun, 502, 1"
  })
  void onlyAnIdempotentRequestIsSentAgainAfterAStaleConnection(
      String method, String target, int status, int sends) throws IOException {
    try (RawClient client = connect()) {
      client.send("GET", "/plain/warm").read();
      assertThat(client.send(method, target, "Idempotency-Key: k").read()).startsWith(status + " ");
    }
    assertThat(raw.requests(target))
        .extracting(RawUpstream.Request::isOnReusedConnection)
        .isEqualTo(List.of(true, false).subList(0, sends));
  }

  @ParameterizedTest
  @CsvSource({"GET,", "DELETE,", "POST, 0", "OPTIONS, 0"})
  void aRequestOnAReusedConnectionGetsItsHostAndFraming(String method, @Nullable String length)
      throws IOException {
    String target = "/plain/framing/" + method;
    try (RawClient client = connect()) {
      client.send("GET", "/plain/warm").read();
      assertThat(client.send(method, target).read()).isEqualTo("200 " + target);
    }

    RawUpstream.Request sent = raw.requests(target).get(0);
    assertThat(sent.isOnReusedConnection()).isTrue();
    assertThat("http://" + sent.header("Host")).isEqualTo(raw.url());
    assertThat(sent.header("Content-Length")).isEqualTo(length);
    assertThat(sent.header("Transfer-Encoding")).isNull();
    assertThat(sent.header("User-Agent")).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"closing", "old-version"})
  void aConnectionThatTheUpstreamWillCloseIsNotUsedAgain(String answer) throws IOException {
    try (RawClient client = connect()) {
      assertThat(client.send("POST", "/plain/" + answer).read()).isEqualTo("200 x");
      await()
          .atMost(Duration.ofSeconds(2))
          .until(raw.requests("/plain/" + answer).get(0)::isClosed);
    }
  }

  @Test
  void aResponseHeadMayHave64Kilobytes() {
    assertThat(gateway.http().get("/plain/cookies").header("Set-Cookie")).hasSize(64_002);
  }

  @ParameterizedTest
  @CsvSource({
    "/plain/huge, 502, limit of 65536 bytes",
    "/plain/garbage, 502, not valid HTTP",
    "/plain/upgrade, 502, not valid HTTP",
    "/plain/status, 502, not valid HTTP",
    "/plain/coding, 502, not valid HTTP",
    "/lock/cut?key=a, 502, closed the connection",
    "/quick/silent, 504, silent for 300 ms"
  })
  void aBrokenResponseBecomesAProblemThatNamesTheCause(String target, int status, String cause) {
    Http.Reply reply = gateway.http().post(target, "");
    assertProblem(reply, status);
    assertThat(reply.text()).contains(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/plain/cut", "/quick/stall"})
  void aResponseThatBreaksOffDoesNotLookWhole(String target) throws IOException {
    try (RawClient client = connect()) {
      assertThat(client.send("GET", target).readUntilClosed()).endsWith("\r\n1\r\nx\r\n");
    }
  }

  @Test
  void anEventStreamMayBeSilentForLongerThanTheResponseTimeout() {
    assertThat(gateway.http().get("/quick/events").text()).isEqualTo("event");
  }

  @Test
  void anEventStreamsHeadIsSentAtOnceAndAHangUpEndsIt() throws IOException {
    try (RawClient client = connect()) {
      assertThat(client.send("GET", "/plain/quiet-events").readStatus()).isEqualTo(200);
    }
    await().until(raw.requests("/plain/quiet-events").get(0)::isClosed);
  }

  @Test
  void trailersPass() throws IOException {
    try (RawClient client = connect()) {
      assertThat(client.send("GET", "/plain/trailers", "Connection: close").readUntilClosed())
          .endsWith("0\r\nDigest: abc\r\n\r\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"POST", "DELETE"})
  void theResponseTimeoutStartsWhenTheRequestHasBeenSent(String method) throws IOException {
    try (RawClient client = connect()) {
      client.send(method, "/upload/x?echo", "Content-Length: 100000").write("a".repeat(99_999));
      LockSupport.parkNanos(Duration.ofMillis(700).toNanos());
      assertThat(client.write("z").read()).startsWith("200 aaa").endsWith("az").hasSize(100_004);
    }
  }

  @Test
  void theResponseTimeoutBoundsPausesAndNotTheWholeBody() {
    assertThat(gateway.http().get("/upload/x?drip=400&size=5000").bytes()).hasSize(5000);
  }

  @Test
  void oneRoutesIdleConnectionsDoNotHoldAnotherUp() throws IOException {
    Routes routes =
        Routes.to(raw.url()).add("/one/**").add("/other/**").metadata("connect-timeout: 2000");
    try (TestGateway small =
            start(routes, MEMORY, clientSettings(), Map.of(POOL + "max-connections", "1"));
        RawClient client = new RawClient(small.url())) {
      assertThat(client.send("GET", "/one/long-lived").read()).isEqualTo("200 ");
      assertThat(client.send("GET", "/other/x").read()).isEqualTo("200 /other/x");
    }
  }

  @Test
  void connectionsAreLimitedOverAllEventLoopsAndRetiredWhenOld() throws IOException {

    try (TestGateway small =
            start(
                Routes.to(upstream).add("/few/**").addTo(raw.url(), "/old/**"),
                MEMORY,
                clientSettings(),
                Map.of(POOL + "max-connections", "2", POOL + "max-life-time", "300ms"));
        RawClient client = new RawClient(small.url())) {
      assertThat(Crowd.tally(Crowd.run(12, 12, i -> small.http().get("/few/x?sleep=50"))))
          .containsOnlyKeys(200);
      assertThat(upstream.mostAtOnce("/few")).isEqualTo(2);

      client.send("GET", "/old/first").read();
      await()
          .pollInterval(Duration.ofMillis(20))
          .atMost(Duration.ofSeconds(2))
          .until(
              () ->
                  client.send("POST", "/old/busy").read().startsWith("200")
                      && raw.requests("/old/first").get(0).isClosed());
    }
  }
}
