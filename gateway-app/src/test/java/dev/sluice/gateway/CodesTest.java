package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** IssueCode and RequireCode on two gateways. */
@ExtendWith(OutputCaptureExtension.class)
class CodesTest extends ServiceTest {
  private static final String CODE = "X-One-Time-Code";

  private final Routes routes =
      Routes.to(upstream)
          .add("/send", issue())
          .add("/retried/**", "Retry=2", Routes.filter("IssueCode", "name: link", "to: query:who"))
          .add(
              "/link/**",
              "Retry=2",
              Routes.filter("RequireCode", "name: link", "to: query:who", "code: query:code"))
          .add("/often", issue("resend-after: 0s", "sends: 3/h", "digits: 8"))
          .add(
              "/enter",
              Routes.filter("RequireCode", "name: login", "to: query:who", "code: body:/code"));

  @AutoClose private final RedisServer redis = RedisServer.start("--rdbcompression", "no");
  @AutoClose private final TestGateway first = start(routes, redis.settings(), SECRET);
  @AutoClose private final TestGateway second = start(routes, redis.settings(), SECRET);

  private static String issue(String... more) {
    return Routes.filter("IssueCode", with("name: login", with("to: body:/phone", more)));
  }

  private static Http.Reply send(TestGateway gateway, String uri, String phone) {
    return gateway.http().post(uri, "{\"phone\":\"" + phone + "\"}", CODE, "forged");
  }

  private static Http.Reply enter(TestGateway gateway, String phone, String code) {
    return gateway.http().post("/enter?who=" + phone, "{\"code\":\"" + code + "\"}");
  }

  private Upstream.Visit last(String path) {
    List<Upstream.Visit> visits = upstream.visits(path);
    return visits.get(visits.size() - 1);
  }

  @Test
  void aCodeLetsOneRequestThroughAndStandsInNoStoreOrLog(CapturedOutput log) {
    assertThat(send(first, "/often?h.X-One-Time-Code=echoed", "5555550101").header(CODE)).isNull();
    String code = last("/often").header(CODE);
    assertThat(code).matches("\\d{8}");
    assertProblem(enter(first, "5555550101", "nonsense"), 403);
    assertThat(redis.keys())
        .allSatisfy(
            key -> assertThat(key + redis.cli("dump", key)).doesNotContain(code, "5555550101"));

    int before = upstream.visits("/enter").size();
    Crowd.run(20, 20, i -> enter(i % 2 == 0 ? first : second, "5555550101", code));
    assertThat(upstream.visits("/enter")).hasSize(before + 1);
    assertThat(last("/enter").header("X-Sluice-Recipient")).isEqualTo("5555550101");
    assertThat(log.getAll()).doesNotContain(code, "5555550101");
  }

  @Test
  void wrongUsedAndAbsentCodesLookAlike() {
    send(first, "/send", "102");
    String code = last("/send").header(CODE);
    Http.Reply wrong = enter(first, "102", "0" + code);
    assertThat(enter(second, "102", code).status()).isEqualTo(200);

    assertProblem(wrong, 403);
    assertThat(List.of(enter(first, "102", code).text(), enter(first, "nobody", code).text()))
        .containsOnly(wrong.text());
  }

  @Test
  void sendsAreSpacedAndCountedOverAllGateways() {
    List<Http.Reply> burst =
        Crowd.run(10, 10, i -> send(i % 2 == 0 ? first : second, "/send", "103"));
    assertThat(Crowd.tally(burst)).isEqualTo(Map.of(200, 1, 429, 9));
    assertThat(Long.parseLong(send(first, "/send", "103").header("Retry-After")))
        .isBetween(30L, 60L);

    assertThat(
            Crowd.tally(Crowd.run(5, 1, i -> send(i % 2 == 0 ? first : second, "/often", "104"))))
        .isEqualTo(Map.of(200, 3, 429, 2));
  }

  @Test
  void guessingLocksTheRecipientOut() {
    send(first, "/often", "105");
    assertThat(
            Crowd.tally(Crowd.run(9, 9, i -> enter(i % 2 == 0 ? first : second, "105", "x" + i))))
        .isEqualTo(Map.of(403, 5, 429, 4));

    send(first, "/often", "105");
    Http.Reply right = enter(second, "105", last("/often").header(CODE));
    assertProblem(right, 429);
    assertThat(Long.parseLong(right.header("Retry-After"))).isBetween(3_500L, 3_600L);
  }

  @Test
  void aCodeThatTheUpstreamRefusedIsVoidAndSpoilsNoOther() {
    send(first, "/often", "106");
    String good = last("/often").header(CODE);
    for (int status : List.of(400, 500)) {
      assertThat(send(first, "/often?status=" + status, "106").status()).isEqualTo(status);
      assertProblem(enter(second, "106", last("/often").header(CODE)), 403);
    }
    assertThat(enter(second, "106", good).status()).isEqualTo(200);
  }

  @Test
  void aRecipientStaysText() {
    send(first, "/send", "zoë\\r\\nX: 1");
    assertThat(last("/send").header("X-Sluice-Recipient")).isEqualTo("zo%C3%AB%0D%0AX:%201");
    assertProblem(send(first, "/send", ""), 400);
    assertProblem(send(first, "/send", "9".repeat(400)), 400);
  }

  @Test
  void withoutRedisNothingPasses() {
    try (TestGateway alone =
        start(
            routes,
            SECRET,
            Map.of(
                "spring.data.redis.host",
                "127.0.0.1",
                "spring.data.redis.port",
                "" + Ports.free()))) {
      assertProblem(send(alone, "/send", "107"), 503);
      assertProblem(enter(alone, "107", "123456"), 503);
    }
  }

  @Test
  void aRetryIsNeitherASecondSendNorASecondGuess() {
    assertThat(first.http().get("/retried/x?who=ann&status=503").status()).isEqualTo(503);
    assertThat(upstream.visits("/retried")).hasSize(3);

    first.http().get("/retried/x?who=bob");
    assertThat(
            first
                .http()
                .get("/link/x?status=503&who=bob&code=" + last("/retried").header(CODE))
                .status())
        .isEqualTo(503);
    assertThat(upstream.visits("/link")).hasSize(3);
  }
}
