package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.TestGateway;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Routes with filters, ahead of a catch-all without them. Each answers with its id. */
class PathSpellingTest extends ServiceTest {
  private final String routes =
      "spring.cloud.gateway.server.webflux:\n"
          + "  default-filters: [{name: ConcurrencyLimit, args: {max: 9, key: route}}]\n"
          + "  routes:\n"
          + route("health", "'Path=/api/admin/health'", "")
          + route("admin", "'Path=/api/admin/**,/console'", "Authenticate")
          + route("reports", "'Path=/Reports/{id}'", "Authenticate")
          + route("secrets", "'Path=/{tenant}/secrets/*'", "Authenticate")
          + route("writes", "'Path=/notes/**', 'Method=POST'", "Authenticate")
          + route("projects", "'Path=/projects/{id}'", "")
          + route("members", "'Path=/projects/{id}/members'", "Authenticate")
          + route("old", "'Path=/v1/old/{hidden}'", "'RateLimit=900/s, 9000/h'")
          + route("strict", "'Path=/v1/strict'", "'RateLimit=5/s'")
          + route("v1", "'Path=/v1/**'", "{name: RateLimit, args: {limits: [900/s, 9000/h]}}")
          + route("vars", "'Path=/vars/{id}/x'", "")
          + route("first", "'Path=/vars/{id}'", "'SetPath=/seen/{id}'")
          + route("staff", "'Host=shop.test:8443,staff.test:8443'", "Authenticate")
          + route("shop-health", "'Host=shop.test', 'Path=/health'", "")
          + route("shop", "'Host=Shop.test,[::1]'", "")
          + route("tenants", "'Host={tenantId:[a-z]+}.shop.test'", "'SetPath=/tenant/{tenantId}'")
          + route("rest", "'Path=/**'", "");

  @AutoClose
  private final TestGateway gateway =
      TestGateway.start(SluiceApplication.application(), routes, MEMORY);

  private String route(String id, String predicates, String filter) {
    return "  - {id: %1$s, uri: '%2$s', predicates: [%3$s], filters: ['AddResponseHeader=X-Route,%1$s', %4$s]}\n"
        .formatted(id, upstream.url(), predicates, filter);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/api%2Fadmin/x",
        "/api%2fadmin%2Fx",
        "/%2Fapi/admin/x",
        "/api%2F%2Fadmin/x",
        "/API/Admin/x",
        "/%41pi/admin/x",
        "/API%2Fadmin",
        "/api%5Cadmin/x",
        "/api\\admin/x",
        "/api%3Bv/admin/x",
        "/console%00.png",
        "/console%20",
        "/%20console",
        "/console%0A",
        "/console%2F",
        "/Console/",
        "/console%3Bx",
        "/api%2Fadmin/HEALTH",
        "/api%2Fadmin/health%3Bx",
        "/reports/1",
        "/acme/SECRETS/a%2Fb",
        "/projects/a%2Fmembers",
        "/v1/STRICT"
      })
  void refusesASpellingOfARouteWithOtherFilters(String path) {
    Http.Reply reply = gateway.http().get(path);
    assertProblem(reply, 400);
    assertThat(reply.text()).contains("another route");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/api/admin/x", "/api;v/%61dmin;a/x", "/console/", "/Reports/1", "/a/secrets/b"})
  void theRoutesOwnSpellingsMeetItsFilters(String path) {
    assertThat(gateway.http().get(path).status()).isEqualTo(401);
  }

  @ParameterizedTest
  @CsvSource({
    "/projects/a%2Fb, projects",
    "/projects/AbC, projects",
    "/api/admin/health, health",
    "/API/admin/health, rest",
    "/Docs/My%20File%20, rest",
    "/v1/OLD/1, v1",
    "/, rest"
  })
  void passesWhatBypassesNoFilter(String path, String route) {
    assertThat(gateway.http().get(path).header("X-Route")).isEqualTo(route);
  }

  @ParameterizedTest
  @CsvSource({
    "shop.test, /x, shop, 200",
    "SHOP.test, /x, shop, 200",
    "shop.test., /x, shop, 200",
    "shop.TEST.:8080, /x, shop, 200",
    "[::1]:8080, /x, shop, 200",
    "shop.test:80, /health, shop-health, 200",
    "shop.test, /projects/1, projects, 200",
    "other.test:8443, /x, rest, 200",
    "Staff.test.:08443, /x, , 401",
    "shop.test:8443, /x, , 401",
    "staff.test, /x, , 400",
    "staff.test:1, /x, , 400"
  })
  void noSpellingOfAHostPassesItsRoute(String host, String path, String route, int status) {
    Http.Reply reply = gateway.http().get(path, "Host", host);

    assertThat(reply.status()).isEqualTo(status);
    assertThat(reply.header("X-Route")).isEqualTo(route);
  }

  @Test
  void aHostVariableHasOneSpelling() {
    gateway.http().get("/x", "Host", "ACME.shop.test.:80");

    assertThat(upstream.visits("/tenant").get(0).path()).isEqualTo("/tenant/acme");
  }

  @Test
  void aPortThatAnEarlierRouteTakesStopsTheStart() {
    String late = routes + route("late", "'Host=shop.test:9443'", "Authenticate");

    assertThatThrownBy(() -> TestGateway.start(SluiceApplication.application(), late, MEMORY))
        .hasStackTraceContaining("Route 'late': the earlier route 'shop-health' takes shop.test");
  }

  @Test
  void aRoutesOtherPredicatesCount() {
    assertThat(gateway.http().get("/NOTES/1").status()).isEqualTo(200);
    assertProblem(gateway.http().post("/NOTES/1", "{}"), 400);
  }

  @Test
  void anotherReadingLeavesThePathVariablesAlone() {
    assertThat(gateway.http().get("/vars/a%2Fx").header("X-Route")).isEqualTo("first");
    assertThat(upstream.visits("/seen").get(0).path()).matches("/seen/a(/|%2F)x");
  }
}
