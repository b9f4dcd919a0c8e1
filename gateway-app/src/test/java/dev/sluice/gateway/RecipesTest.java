package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.File;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs the recipes as docs/recipes.md prints them. */
class RecipesTest extends ServiceTest {
  @AutoClose
  private final TestGateway gateway =
      start(recipes(), MEMORY, AuthenticateTest.API_KEYS, Map.of("OPENAI_API_KEY", "theirs"));

  private Routes recipes() {
    String page = contentOf(new File("../docs/recipes.md"), UTF_8);
    Iterator<String> names = List.of("saas", "llm", "login", "shadow").iterator();
    Routes routes = Routes.to(upstream);
    Pattern.compile("(?s)```yaml\n- (.*?)\n```")
        .matcher(page)
        .results()
        .forEach(
            recipe -> routes.add("/" + names.next(), recipe.group(1).replace("\n", "\n      ")));
    return routes;
  }

  @Test
  void saasPlans() {
    assertThat(gateway.http().get("/saas", "X-Api-Key", "key-of-ann").header("RateLimit-Policy"))
        .contains("q=50;", "q=1000000;");
    assertThat(
            gateway.http().get("/saas?status=500", "X-Api-Key", "key-of-bob").header("RateLimit"))
        .contains("\"per_month\";r=1000;");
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
