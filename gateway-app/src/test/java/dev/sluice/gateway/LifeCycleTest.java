package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A real process, from the token that it prints to SIGTERM. */
class LifeCycleTest extends ServiceTest {
  private final Routes routes =
      Routes.to(upstream)
          .add("/api/**", perUser("10000/3660day"))
          .add("/pay/**", "Idempotency")
          .add("/slow/**");

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final GatewayProcess leaving = launch(routes, redis.settings());
  @AutoClose private final TestGateway staying = start(routes, redis.settings(), ADMIN);

  @Test
  void sigtermDropsReadinessFinishesWhatIsUnderWayAndReturnsLeases() {
    leaving.ready();
    String token =
        Pattern.compile("/sluice/#token=(\\S+)")
            .matcher(leaving.log())
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    assertThat(
            leaving
                .management()
                .send(
                    "DELETE",
                    "/actuator/sluice/limits/api?key=sk-secret",
                    null,
                    "Authorization",
                    "Bearer " + token)
                .status())
        .isEqualTo(204);
    Http.Pending request = leaving.http().begin("GET", "/slow/x?gate=request", null);
    Http.Pending detached =
        leaving.http().begin("POST", "/pay/x?gate=detached", null, "Idempotency-Key", "k");
    await().until(() -> upstream.visits("/").size() == 2);
    detached.hangUp();
    assertThat(Crowd.tally(Crowd.run(30, 1, i -> leaving.http().get("/api/x", "X-User", "ann"))))
        .containsOnlyKeys(200);

    leaving.terminate();
    await().until(() -> leaving.management().get("/actuator/health/readiness").status() == 503);
    upstream.open("request");
    assertThat(request.reply().status()).isEqualTo(200);
    upstream.open("detached");
    leaving.awaitExit();

    assertThat(
            staying
                .http()
                .send("POST", "/pay/x?gate=detached", null, "Idempotency-Key", "k")
                .header("Idempotent-Replayed"))
        .isEqualTo("true");
    assertThat(read(staying, "limits/api?key=ann").get("remaining").asInt()).isEqualTo(9_970);
    assertThat(read(staying, "top?period=week").get("consumers").get(0).get("requests").asInt())
        .isEqualTo(30);
    assertThat(leaving.log())
        .contains("reset the counts of #")
        .doesNotContain("sk-secret", "ERROR");
  }
}
