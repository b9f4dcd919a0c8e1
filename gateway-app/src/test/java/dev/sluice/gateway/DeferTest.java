package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisCluster;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Defer on two gateways and a cluster. */
class DeferTest extends ServiceTest {
  static final String AFTER = "Deliver-After";

  private final Routes routes =
      Routes.to(upstream)
          .add("/hook/**", defer("attempts: 3", "backoff: 50ms"))
          .add(
              "/old/**",
              "RewritePath=/old/(?<rest>.*), /new/$\\{rest}",
              "AddRequestHeader=X-Added, yes",
              "Defer")
          .add("/small", defer("max-jobs: 11", "delay: 1h"))
          .add("/narrow/**", defer("concurrency: 2"))
          .add("/once", "Idempotency", "Defer=1h");

  @AutoClose private final RedisCluster cluster = RedisCluster.start(0);
  @AutoClose private final TestGateway first = start(routes, cluster.settings(), SECRET);
  @AutoClose private final TestGateway second = start(routes, cluster.settings(), SECRET);

  static String defer(String... arguments) {
    return Routes.filter("Defer", arguments);
  }

  static String submit(Http gateway, String uri, String... headers) {
    Http.Reply reply = gateway.post(uri, "{\"card\":\"4111-secret\"}", headers);
    assertThat(reply.status()).as(reply.text()).isEqualTo(202);
    return reply.header("Location");
  }

  static void awaitState(Http gateway, String job, String state) {
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> json(gateway.get(job)).get("state").asString(), state::equals);
  }

  @Test
  void deliversTheRequestAsTheOtherFiltersLeftIt() {
    byte[] body = {0, -1, 13, 10};
    Http.Reply receipt =
        first
            .http()
            .send(
                "PUT",
                "/old/a%20b?q=%2F%7Bx%7D",
                body,
                AFTER,
                "0",
                "Host",
                "elsewhere.example",
                "X-Twice",
                "1",
                "X-Twice",
                "2",
                "X-Sluice-Attempt",
                "9");
    awaitState(second.http(), receipt.header("Location"), "delivered");

    Upstream.Visit visit = upstream.visits("/new").get(0);
    assertThat(visit.method() + " " + visit.uri()).isEqualTo("PUT /new/a%20b?q=%2F%7Bx%7D");
    assertThat(visit.body()).isEqualTo(body);
    assertThat(visit.headers("X-Twice")).containsExactly("1", "2");
    assertThat(visit.header("X-Added")).isEqualTo("yes");
    assertThat(visit.headers("X-Sluice-Attempt")).containsExactly("1");
    assertThat(visit.header("Host")).isEqualTo("127.0.0.1:" + upstream.port());
    assertThat(visit.header(AFTER)).isNull();
  }

  @Test
  void withoutFaultsNoJobComesEarlyOrTwice() {
    List<Long> sentAt =
        Crowd.run(
            500,
            16,
            i -> {
              long now = System.nanoTime();
              submit((i % 2 == 0 ? first : second).http(), "/hook/many/" + i, AFTER, "1");
              return now;
            });
    await().atMost(Duration.ofSeconds(30)).until(() -> upstream.visits("/hook/many").size() >= 500);

    assertThat(upstream.visits("/hook/many"))
        .extracting(Upstream.Visit::path)
        .doesNotHaveDuplicates();
    assertThat(upstream.visits("/hook/many"))
        .allMatch(
            visit ->
                visit.beganNanos() - sentAt.get(Integer.parseInt(visit.path().substring(11)))
                    >= 1e9);
  }

  @ParameterizedTest
  @CsvSource({
    "status=500, dead, 3",
    "status=423, dead, 3",
    "reset=head, dead, 3",
    "status=400, dead, 1",
    "status=308, dead, 1",
    "status=303, delivered, 1",
    "reset=body, delivered, 1"
  })
  void retriesOnlyWhatMayGoBetterNextTime(String query, String state, int attempts) {
    String job = submit(first.http(), "/hook/" + query + "?" + query);
    awaitState(second.http(), job, state);

    List<Upstream.Visit> visits = upstream.visits("/hook/" + query);
    assertThat(json(second.http().get(job)).get("attempts").asInt()).isEqualTo(attempts);
    assertThat(visits)
        .extracting(visit -> visit.header("X-Sluice-Attempt"))
        .isEqualTo(List.of("1", "2", "3").subList(0, attempts));
    assertThat(visits.stream().map(visit -> visit.header("Idempotency-Key")).distinct())
        .singleElement()
        .isNotNull();
  }

  @Test
  void honoursRetryAfter() {
    submit(first.http(), "/hook/patient?status=429&h.Retry-After=1");
    List<Upstream.Visit> visits =
        await().until(() -> upstream.visits("/hook/patient"), seen -> seen.size() > 1);
    assertThat(visits.get(1).beganNanos() - visits.get(0).beganNanos())
        .isGreaterThan(1_000_000_000);
  }

  @Test
  void aWaitingJobIsSealedAndCanBeCancelledButARunningOneCannot() {
    String tomorrow =
        DateTimeFormatter.RFC_1123_DATE_TIME.format(ZonedDateTime.now(ZoneOffset.UTC).plusDays(1));
    String waiting =
        submit(first.http(), "/hook/waiting", AFTER, tomorrow, "Authorization", "Bearer secret");
    String key =
        cluster.keys().stream()
            .filter(name -> name.endsWith(waiting.substring(waiting.length() - 22)))
            .findAny()
            .orElseThrow();
    assertThat(cluster.masterOf(key).cli("--no-raw", "hgetall", key))
        .contains("scheduled")
        .doesNotContain("secret", "/hook");
    assertThat(second.http().send("DELETE", waiting, null).status()).isEqualTo(204);
    awaitState(first.http(), waiting, "cancelled");

    String running = submit(first.http(), "/hook/running?gate=running");
    awaitState(first.http(), running, "running");
    assertProblem(second.http().send("DELETE", running, null), 409);
    upstream.open("running");
    assertProblem(first.http().get(running.substring(0, running.length() - 6) + "AAAAAA"), 404);
    assertProblem(first.http().get("/_sluice/jobs/%7Bx%7D"), 404);
  }

  @Test
  void aFullQueueHasExactlyItsMostJobs() {
    List<Http.Reply> replies =
        Crowd.run(30, 6, i -> (i % 2 == 0 ? first : second).http().post("/small", "{}"));
    assertThat(Crowd.tally(replies)).isEqualTo(Map.of(202, 11, 503, 19));
  }

  @Test
  void eachGatewayKeepsToItsConcurrency() {
    Crowd.run(20, 4, i -> submit(first.http(), "/narrow/x?sleep=100"));
    await().until(() -> upstream.visits("/narrow").size() == 20);
    assertThat(upstream.mostAtOnce("/narrow")).isBetween(2, 4);
  }

  @Test
  void behindIdempotencyARepeatGetsTheSameJob() {
    assertThat(submit(first.http(), "/once", "Idempotency-Key", "k"))
        .isEqualTo(submit(second.http(), "/once", "Idempotency-Key", "k"));
  }

  @Test
  void badRequestsStoreNothing() {
    for (String after :
        List.of(
            "-1", "1.5", "soon", "", "2592001", "9".repeat(30), "Fri, 31 Dec 9999 23:59:59 GMT")) {
      assertProblem(first.http().post("/hook/bad", "{}", AFTER, after), 400);
    }
    assertProblem(first.http().send("POST", "/hook/bad", new byte[1_100_000]), 413);
    awaitState(first.http(), submit(first.http(), "/hook/good"), "delivered");
    assertThat(upstream.visits("/hook/bad")).isEmpty();
  }
}
