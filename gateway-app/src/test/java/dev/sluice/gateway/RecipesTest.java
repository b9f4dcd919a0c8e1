package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Command;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.File;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the recipes as docs/recipes.md prints them. */
class RecipesTest extends ServiceTest {
  @AutoClose
  private final TestGateway gateway =
      start(
          recipes(),
          MEMORY,
          AuthenticateTest.API_KEYS,
          Map.of(
              "OPENAI_API_KEY",
              "theirs",
              "sluice.api-keys[0].claims.org",
              "acme",
              "sluice.api-keys[1].claims.org",
              "acme"));

  private Routes recipes() {
    Iterator<String> names = List.of("llm", "org", "login", "shadow").iterator();
    Routes routes = Routes.to(upstream);
    blocks("yaml").stream()
        .filter(block -> block.startsWith("- "))
        .forEach(
            filters ->
                routes.add("/" + names.next(), filters.substring(2).replace("\n", "\n      ")));
    return routes;
  }

  private static List<String> blocks(String language) {
    return Pattern.compile("(?s)```" + language + "\n(.*?)\n```")
        .matcher(contentOf(new File("../docs/recipes.md"), UTF_8))
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  @Test
  void saasPlansFromSignUpToInvoice(@TempDir Path folder) {
    String routes = blocks("yaml").get(0).replace("http://127.0.0.1:8070", upstream.url());
    try (TestGateway saas =
        TestGateway.start(SluiceApplication.application(), routes, MEMORY, ADMIN)) {
      List<String> steps = blocks("sh");
      String adminFunction = steps.get(0).lines().findFirst().orElseThrow();
      String again = "\ncurl -sS -H \"X-Api-Key: $key\" http://127.0.0.1:8080/api/reports";

      assertThat(shell(steps.get(0) + again, saas, folder))
          .contains("\"plan\":\"pro\",\"limits\"", "\"remaining\":999998", "\"status\":403");
      assertThat(upstream.visits("/api/reports"))
          .map(visit -> visit.header("X-Sluice-User"))
          .containsExactly("ann", "ann");
      await()
          .untilAsserted(
              () ->
                  assertThat(shell(adminFunction + "\n" + steps.get(1), saas, folder).lines())
                      .containsExactlyElementsOf(blocks("csv").get(0).lines().toList()));
    }
  }

  private static String shell(String script, TestGateway gateway, Path folder) {
    String local =
        script
            .replace("http://127.0.0.1:8080", gateway.url())
            .replace("http://127.0.0.1:8081", gateway.managementUrl());
    return Command.run(folder, Map.of("SLUICE_ADMIN_TOKEN", TOKEN), List.of("bash", "-ec", local))
        .orThrow();
  }

  @Test
  void llmTokenBudget() {
    String echoed =
        "{\"max_tokens\":4000,\"usage\":{\"prompt_tokens\":200,\"completion_tokens\":50}}";

    gateway.http().post("/llm?echo", echoed, "Authorization", "Bearer key-of-ann");

    assertThat(upstream.visits("/llm").get(0).headers("Authorization"))
        .containsExactly("Bearer theirs");
    await()
        .untilAsserted(() -> assertThat(metric(gateway, "sluice_llm_tokens_total")).isEqualTo(250));
  }

  @Test
  void aUserAndAnOrganisation() {
    assertThat(firstRefusal("key-of-ann").text()).contains("[\"per_min\"]");
    assertThat(firstRefusal("key-of-bob").text()).contains("[\"org_per_min\"]");
  }

  private Http.Reply firstRefusal(String key) {
    return Stream.generate(() -> gateway.http().get("/org", "X-Api-Key", key))
        .limit(200)
        .filter(reply -> reply.status() == 429)
        .findFirst()
        .orElseThrow();
  }

  @Test
  void guardingALogin() {
    String ann = "{\"username\":\"ann\"}";
    assertThat(Crowd.run(9, 1, i -> gateway.http().post("/login", ann).status())).containsOnly(200);
    assertThat(Crowd.tally(Crowd.run(9, 1, i -> gateway.http().post("/login?status=401", ann))))
        .isEqualTo(Map.of(401, 5, 429, 4));
    assertThat(gateway.http().post("/login", ann.replace("ann", " ANN")).status()).isEqualTo(429);
  }

  @Test
  void tryingALimitInShadow() {
    assertThat(admitted(gateway, 40, "/shadow")).isEqualTo(40);
    assertThat(gateway.http().get("/shadow").header("RateLimit-Policy"))
        .isEqualTo("\"per_min\";q=100;w=60");
    assertThat(metric(gateway, "sluice_ratelimit_shadow_decisions_total{outcome=\"refused\""))
        .isGreaterThan(15);
  }
}
