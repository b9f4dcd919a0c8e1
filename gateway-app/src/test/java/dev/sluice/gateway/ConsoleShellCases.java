package dev.sluice.gateway;

import static dev.sluice.gateway.Browser.eventually;
import static dev.sluice.gateway.ServiceTest.assertProblem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Http;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Serving, signing in, navigation, and the routes. */
abstract class ConsoleShellCases extends ConsoleCases {
  ConsoleShellCases(Rig rig) {
    super(rig);
  }

  @Test
  void isServedOnTheManagementPortAloneUnderAStrictPolicy() {
    Http.Reply page = gateway.management().get("/sluice/");
    assertThat(page.header("Content-Security-Policy"))
        .contains("default-src 'none'", "frame-ancestors 'none'")
        .doesNotContain("unsafe");
    assertThat(page.header("X-Content-Type-Options")).isEqualTo("nosniff");
    assertProblem(gateway.management().get("/sluice/defaults.yml"), 404);
    assertProblem(gateway.http().get("/sluice/"), 404);
    assertProblem(gateway.http().get("/sluice/main.js"), 404);
  }

  @Test
  void keepsTheTokenOutOfTheAddressAndALinkThroughSigningIn() {
    expectStatus(401);
    open("overview");
    browser.open(gateway.managementUrl() + "/sluice/#token=base64+is/wrong==");
    see("#sign-in", "does not accept that token");
    assertThat(browser.evaluate("location.href")).asString().doesNotContain("wrong");
    assertThat(browser.find("#console").isDisplayed()).isFalse();

    go("route?id=api");
    browser.type("[name=token]", ServiceTest.TOKEN, Keys.ENTER);
    see("#route", "Path=/api");
    see("nav [aria-current]", "Routes");
    browser.click("#sign-out");
    see("#sign-in", "Enter the admin token");
    assertThat(browser.evaluate("sessionStorage.length + localStorage.length")).isEqualTo(0L);
  }

  @Test
  void listsRoutesWithTheirFiltersLimitsAndUpstreams() {
    open("routes");
    seeRow(
        "#routes",
        "api",
        "Path=/api Authenticate RateLimit 5/day by user · 2 plans " + upstream.url());
    seeRow("#routes", "chat", "60000 tokens/day");
    seeRow("#routes", "export", "ConcurrencyLimit 1 at once");
    seeRow("#routes", "team", "7/day by claim:org · 1 plan · some requests");
    seeRow("#routes", "trial", "in shadow");
    assertFitsAPhone();

    browser.type("[name=search]", "authent");
    eventually(() -> assertThat(browser.text("#routes")).contains("api").doesNotContain("orders"));
    press("#routes", "api", "a");
    see("#route", "Plan small\n2/day", "Plan pro\n50/day");
    assertFitsAPhone();
    go("route?id=team");
    see("#route", "requests that match its when", "Waits\nup to 0.5 s");
    go("route");
    see("#view h1", "Routes");
  }

  @Test
  void doesNotPollWhileHidden() {
    String hide =
        "Object.defineProperty(document, 'hidden', {value: %s, configurable: true})"
            + ".dispatchEvent(new Event('visibilitychange'))";
    open("routes");
    see("#routes", "orders");
    browser.evaluate(hide.formatted(true));
    await()
        .atMost(Duration.ofSeconds(30))
        .pollDelay(Duration.ZERO)
        .during(Duration.ofMillis(1500))
        .until(() -> requestsToTheGateway().isEmpty());
    browser.evaluate(hide.formatted(false));
    eventually(() -> assertThat(requestsToTheGateway()).anyMatch(url -> url.endsWith("/fleet")));
  }
}
