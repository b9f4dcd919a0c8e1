package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the service does for every route. */
class RoutingTest extends ServiceTest {
  private static final String GATEWAY = "spring.cloud.gateway.server.webflux.";

  @AutoClose
  private final TestGateway gateway =
      start(
          Routes.to(upstream)
              .add("/closed/{id}", "RateLimit=0/s")
              .add("/slash/", "RateLimit=0/s")
              .add("/order/**", "AddRequestHeader=X-Order,own")
              .addTo("http://127.0.0.1:" + Ports.free(), "/down/**")
              .add("/odd/**", "SetStatus=432", "RateLimit=100/s")
              .add("/open/**"),
          MEMORY,
          Map.of(
              GATEWAY + "httpclient.response-timeout", "2s",
              GATEWAY + "default-filters[0]", "AddRequestHeader=X-Order,one",
              GATEWAY + "default-filters[1]", "AddRequestHeader=X-Order,two"));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/open/../closed/1", "/open/%2e%2E/closed/1", "/open/.%2e", "/open/./x",
            "/open/..;/closed/1",
        "/open/..%2Fclosed/1", "/open/x%5C..%5Cy", "//closed/1", "/open//x", "/open/;/x"
      })
  void refusesAmbiguousPaths(String path) {
    assertProblem(gateway.http().get(path), 400);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/open/a.b/..c/.well-known/",
        "/open/...",
        "/open/http%3A%2F%2Fx",
        "/open/x?to=/../"
      })
  void forwardsPlainPathsUntouched(String path) {
    assertThat(gateway.http().get(path).status()).isEqualTo(200);
    assertThat(upstream.visits("/open")).extracting(Upstream.Visit::uri).contains(path);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/closed/1/", "/slash", "/slash/"})
  void ignoresATrailingSlashWhenMatching(String path) {
    assertThat(gateway.http().get(path).status()).isEqualTo(429);
  }

  @ParameterizedTest
  @ValueSource(ints = {102, 103, 199})
  void anInterimResponseIsNotTheAnswer(int interim) {
    assertThat(gateway.http().post("/open/x?echo&sleep=50&interim=" + interim, "ann").text())
        .isEqualTo("ann");
    assertThat(gateway.http().post("/open/x?echo", "bob").text()).isEqualTo("bob");
  }

  @Test
  void aStockFilterSetsAStatusThatHasNoName() {
    Http.Reply reply = gateway.http().get("/odd/x");

    assertThat(reply.status()).isEqualTo(432);
    assertThat(reply.header("X-RateLimit-Limit")).isEqualTo("100");
    assertThat(reply.header("X-Request-Id")).isNotNull();
  }

  @Test
  void defaultFiltersActFirst() {
    gateway.http().get("/order/x");
    assertThat(upstream.visits("/order").get(0).headers("X-Order"))
        .containsExactly("one", "two", "own");
  }

  @Test
  void stripsTheHeadersThatItVouchesFor() {
    List<String> forged =
        List.of("X-Fencing-Token", "x-one-time-code", "X-Sluice-User", "X_Sluice_User");
    forged.forEach(name -> gateway.http().get("/open/forged", name, "1", "X-Other", "1"));
    assertThat(upstream.visits("/open/forged"))
        .hasSize(4)
        .allMatch(visit -> visit.header("X-Other") != null)
        .allMatch(visit -> forged.stream().allMatch(name -> visit.header(name) == null));
  }

  @Test
  void failuresAreProblemDocuments() {
    assertProblem(gateway.http().get("/nowhere"), 404);
    assertProblem(gateway.http().get("/actuator/health"), 404);
    assertProblem(gateway.http().get("/down/x"), 502);
    assertProblem(gateway.http().get("/open/x?reset=head"), 502);
    assertProblem(gateway.http().get("/open/x?h.Content-Length=many"), 502);
    assertProblem(gateway.http().get("/open/x?gate=never"), 504);
    upstream.open("never");
  }

  @Test
  void theManagementPortServesNoRoute() {
    assertThat(gateway.management().get("/open/x").status()).isEqualTo(404);
  }
}
