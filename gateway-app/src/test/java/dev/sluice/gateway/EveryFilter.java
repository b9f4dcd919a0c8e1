package dev.sluice.gateway;

import static dev.sluice.gateway.ServiceTest.json;
import static dev.sluice.gateway.ServiceTest.limit;
import static dev.sluice.gateway.ServiceTest.perUser;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A route for each filter, and requests that succeed only if each can use its Redis. */
final class EveryFilter {
  private static final List<String> ALGORITHMS =
      List.of("token-bucket", "fixed-window", "sliding-window");
  private static final String DENY = "on-store-failure: deny";

  private final Http http;
  private final Upstream upstream;

  /** In every key, so that the requests can be sent to one Redis again. */
  private final String id = UUID.randomUUID().toString();

  private EveryFilter(Http http, Upstream upstream) {
    this.http = http;
    this.upstream = upstream;
  }

  static TestGateway start(Upstream upstream, Map<String, String> redis) {
    Routes routes =
        Routes.to(upstream)
            .add("/paced", perUser("100/s leaky-bucket", DENY))
            .add("/ban", perUser("1/day", "ban: 1/min for 1h", "local-tier: false", DENY))
            .add("/shadow", limit("1/day", "shadow: true"))
            .add("/llm", limit("1000/day", "cost: llm-tokens"))
            .add("/auth", "Authenticate")
            .add("/lock/{id}", Routes.filter("Lock", "key: path:id", "wait: 0s"))
            .add("/slots", Routes.filter("ConcurrencyLimit", "max: 1", DENY))
            .add("/once", "Idempotency")
            .add("/cache/**", "SharedCache=1h")
            .add("/send/{to}", Routes.filter("IssueCode", "name: login", "to: path:to"))
            .add(
                "/enter/{to}",
                Routes.filter("RequireCode", "name: login", "to: path:to", "code: query:code"))
            .add("/later/**", "Defer");
    ALGORITHMS.forEach(name -> routes.add("/" + name, perUser("2/month " + name, DENY)));
    return ServiceTest.start(
        routes, ServiceTest.SECRET, AuthenticateTest.API_KEYS, ServiceTest.ADMIN, redis);
  }

  static void assertWorks(TestGateway gateway, Upstream upstream) {
    EveryFilter filters = new EveryFilter(gateway.http(), upstream);
    filters.limits();
    filters.locks();
    filters.replays();
    filters.codes();
    filters.jobs();
  }

  private List<Integer> statuses(int count, String path) {
    return Crowd.run(count, 1, i -> http.get(path, "X-User", id).status());
  }

  private void limits() {
    ALGORITHMS.forEach(name -> assertThat(statuses(3, "/" + name)).containsExactly(200, 200, 429));
    assertThat(statuses(2, "/paced")).containsOnly(200);
    assertThat(statuses(2, "/shadow")).containsOnly(200);
    assertThat(statuses(3, "/ban")).containsExactly(200, 429, 429);
    assertThat(http.get("/auth", "X-Api-Key", "key-of-ann").status()).isEqualTo(200);
  }

  private void locks() {
    String lock = "/lock/" + id;
    Http.Pending holder = http.begin("GET", lock + "?gate=" + id, null);
    await().until(() -> !upstream.visits(lock).isEmpty());
    assertThat(http.get(lock).status()).isEqualTo(423);
    upstream.open(id);
    assertThat(holder.reply().status()).isEqualTo(200);
    assertThat(http.get(lock).status()).isEqualTo(200);
    assertThat(http.get("/slots").status()).isEqualTo(200);
  }

  private void replays() {
    int before = upstream.visits("/once").size();
    assertThat(Crowd.run(2, 1, i -> http.post("/once", "{}", "Idempotency-Key", id).status()))
        .containsOnly(200);
    assertThat(upstream.visits("/once")).hasSize(before + 1);

    String page = "/cache/" + id;
    assertThat(http.get(page).header("Cache-Status")).contains("stored");
    assertThat(http.get(page).header("Cache-Status")).contains("hit");
    assertThat(http.post(page, "{}").status()).isEqualTo(200);
    assertThat(http.get(page).header("Cache-Status")).doesNotContain("hit");
  }

  private void codes() {
    assertThat(http.post("/send/" + id + "?status=400", "{}").status()).isEqualTo(400);
    await().until(() -> http.post("/send/" + id, "{}").status() == 200);
    String code = upstream.visits("/send/" + id).get(1).header("X-One-Time-Code");
    assertThat(statuses(2, "/enter/" + id + "?code=" + code)).containsExactly(200, 403);
  }

  private void jobs() {
    awaitJob(http, http.post("/later/" + id, "{}"), "delivered");
    awaitJob(http, http.post("/later/" + id + "?status=400", "{}"), "dead");
    String unwanted = http.post("/later/" + id, "{}", "Deliver-After", "600").header("Location");
    assertThat(http.send("DELETE", unwanted, null).status()).isEqualTo(204);
  }

  static void awaitJob(Http http, Http.Reply accepted, String state) {
    assertThat(accepted.status()).as(accepted.text()).isEqualTo(202);
    await()
        .until(
            () -> json(http.get(accepted.header("Location"))).path("state").asString(),
            state::equals);
  }
}
