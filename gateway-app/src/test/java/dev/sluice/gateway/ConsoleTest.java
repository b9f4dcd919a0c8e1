package dev.sluice.gateway;

import static dev.sluice.gateway.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** The console in a real browser, on a gateway with real Redis. */
@TestMethodOrder(OrderAnnotation.class)
class ConsoleTest extends ServiceTest {
  private static final String TOKEN = "base64+token/for+the+console==";
  private static final String MARKUP = "<img src=x onerror=alert(1)>";
  private static final String USER = "X-User";

  private final Routes routes =
      Routes.to(upstream)
          .add("/orders", perUser("3/day", "show-key: true", "ban: 3/h for 1h"))
          .add("/hidden", perUser("1/day"))
          .add("/files/{id}", limit("2/day", "key: header:X-User+path:id", "plans: {pro: 50/day}"))
          .add("/stock/{id}", Routes.filter("Lock", "key: path:id", "lease: 1min"))
          .add("/mail", Routes.filter("Defer", "attempts: 1"));

  @AutoClose private final RedisServer redis = RedisServer.start();

  @AutoClose
  private final TestGateway gateway =
      start(routes, redis.settings(), SECRET, Map.of("sluice.admin.token", TOKEN));

  @AutoClose private final Browser browser = new Browser();
  private final String origin = gateway.managementUrl();

  /** Chromium logs every answer with an error status, however well the page deals with it. */
  private final List<Integer> provoked = new ArrayList<>();

  @BeforeEach
  void signIn() {
    browser.open(origin + "/sluice#token=" + TOKEN);
    see("#status", "Live");
    browser.click("[value=week]"); // An hour may end during the test.
    see("#consumers .caption", "-W");
  }

  @AfterEach
  void nothingWentElsewhereOrWrong() {
    try {
      requestsToTheGateway();
      assertThat(browser.complaints())
          .allMatch(
              line -> provoked.stream().anyMatch(status -> line.contains("status of " + status)));
    } finally {
      provoked.clear();
      browser.leave();
    }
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
  void keepsTheTokenOutOfTheAddressAndAsksAgainForAWrongOne() {
    assertThat(browser.evaluate("location.href")).isEqualTo(origin + "/sluice/");
    browser.open(origin + "/sluice/");
    see("#nodes", "127.0.0.1:" + redis.port(), "Up");

    browser.open(origin + "/sluice/#token=wrong");
    see("#sign-in", "does not accept that token");
    assertThat(browser.find("#console").isDisplayed()).isFalse();
    browser.type("[name=token]", TOKEN, Keys.ENTER);
    browser.click("#sign-out");
    see("#sign-in", "Enter the admin token");
    assertThat(browser.evaluate("sessionStorage.length + localStorage.length")).isEqualTo(0L);
    provoked.add(401);
  }

  @Test
  void chartsRefusalsUnderTheirRoute() {
    eventually(
        () -> {
          admitted(gateway, 1, "/files/1", USER, "eve");
          assertThat(
                  browser
                      .row("#traffic", "files")
                      .findElement(By.cssSelector("path.refused"))
                      .getRect()
                      .height)
              .isPositive();
        });
    assertThat(browser.text("#unaided")).contains("this gateway", "%");
    assertThat(browser.text("#gateways")).contains("fleet", "1 of 1 Redis masters up");
  }

  @Test
  void showsWhoIsBannedAndAResetLetsThemIn() {
    assertThat(admitted(gateway, 9, "/orders", USER, MARKUP)).isEqualTo(3);
    browser.click("[name=refused]");
    eventually(
        () ->
            assertThat(browser.row("#consumers", MARKUP).getText())
                .containsPattern("orders\\s9\\s6$"));
    browser.resize(360);
    assertThat(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
        .isEqualTo(true);

    press("#consumers", MARKUP);
    see("#key", MARKUP, "Banned", "3/day");
    browser.click("#reset");
    see("#confirm", MARKUP);
    assertThat(browser.evaluate("document.querySelector('img[src=x]')")).isNull();
    browser.click("#confirm [value=yes]");
    see("#verdict", "has 3 left");
    eventually(() -> assertThat(admitted(gateway, 1, "/orders", USER, MARKUP)).isEqualTo(1));
  }

  @Test
  void overridesAKeyThatIsShownOnlyAsADigest() {
    assertThat(admitted(gateway, 2, "/hidden", USER, "secret")).isEqualTo(1);
    press("#consumers", "hidden");
    see("#key", "#", "Being limited", "1/day is used up");
    String digest = browser.text("#key-title");

    browser.type("[name=limits]", "5/fortnight", Keys.ENTER);
    see("#key .failure.outcome", "fortnight");
    provoked.add(400);
    browser.type("[name=limits]", "5/day");
    browser.type("[name=ttl]", "2h", Keys.ENTER);
    see("#verdict", "override of 5/day has 4 left");
    eventually(() -> assertThat(admitted(gateway, 1, "/hidden", USER, "secret")).isEqualTo(1));

    browser.focused().sendKeys(Keys.ESCAPE);
    see("#overrides", digest, "5/day");
    eventually(
        () ->
            browser
                .row("#overrides", "hidden")
                .findElement(By.cssSelector(".action button"))
                .click());
    browser.click("#confirm [value=yes]");
    see("#overrides", "No key has limits of its own");
    eventually(
        () ->
            assertThat(gateway.http().get("/hidden", USER, "secret").header("RateLimit-Policy"))
                .contains("q=1;"));
  }

  @Test
  void looksUpAKeyOfSeveralPartsAndBlocksIt() {
    assertThat(admitted(gateway, 1, "/files/42", USER, "a&b+c")).isEqualTo(1);
    browser.type("[name=scope]", "file", Keys.ENTER);
    see("#verdict", "cannot be read", "files");
    browser.focused().sendKeys(Keys.ESCAPE);
    provoked.add(404);

    browser.type("[name=scope]", "files");
    browser.type("[name=key]", "a&b+c");
    browser.click("[name=more]");
    browser.focused().sendKeys("42", Keys.ENTER);
    see("#verdict", "2/day has 1 left");
    browser.click("#plan [value=pro]");
    see("#verdict", "50/day has 49 left");

    browser.type("[name=limits]", "0/s", Keys.ENTER);
    browser.click("#confirm [value=yes]");
    see("#verdict", "Blocked");
    eventually(
        () ->
            assertThat(gateway.http().get("/files/42", USER, "a&b+c").header("RateLimit-Policy"))
                .contains("q=0;"));
    browser.click("#unset");
    browser.click("#confirm [value=yes]");
    see("#current", "This key has none");
  }

  @Test
  void releasesALockOnlyOnceThatIsConfirmed() {
    try (Http.Pending holder = hold(gateway, "/stock/7?gate=never")) {
      press("#locks", "7");
      browser.focused().sendKeys(Keys.ENTER);
      awaitPoll("locks");
      assertThat(browser.row("#locks", "7").isDisplayed()).isTrue();

      press("#locks", "7");
      browser.click("#confirm [value=yes]");
      see("#locks", "No lock is held");
      assertThat(gateway.http().post("/stock/7", "{}").status()).isEqualTo(200);
      upstream.open("never");
      holder.reply();
    }
  }

  @Test
  void deliversADeadLetterAgain() {
    DeferTest.submit(gateway.http(), "/mail?status=500");
    see("#jobs", "answered 500");
    assertThat(upstream.visits("/mail")).hasSize(1);
    press("#jobs", "mail");
    see("#toast", "queued again");
    eventually(() -> assertThat(upstream.visits("/mail")).hasSize(2));
  }

  @Test
  void rowsMoveWithoutTakingTheFocusOrWhatWasTyped() {
    admitted(gateway, 1, "/orders", USER, "bob");
    admitted(gateway, 2, "/orders", USER, "cy");
    eventually(() -> browser.row("#consumers", "cy"));
    browser.type("[name=key]", "half a k");
    WebElement bob = browser.row("#consumers", "bob").findElement(By.tagName("button"));
    bob.sendKeys(Keys.SHIFT);

    admitted(gateway, 2, "/orders", USER, "bob");
    eventually(() -> assertThat(browser.text("#consumers")).containsSubsequence("bob", "cy"));
    assertThat(browser.focused()).isEqualTo(bob);
    assertThat(browser.find("[name=key]").getDomProperty("value")).isEqualTo("half a k");
    bob.sendKeys(Keys.ENTER);
    see("#key-title", "bob");
  }

  @Test
  void doesNotPollWhileHidden() {
    String hide =
        "Object.defineProperty(document, 'hidden', {value: %s, configurable:"
            + " true}).dispatchEvent(new Event('visibilitychange'))";
    browser.evaluate(hide.formatted(true));
    await().during(Duration.ofMillis(2500)).until(() -> requestsToTheGateway().isEmpty());
    browser.evaluate(hide.formatted(false));
    awaitPoll("decisions");
  }

  @Test
  @Order(Integer.MAX_VALUE) // A Redis that has restarted grants no lock for a while.
  void saysWhatIsUnknownWhileRedisIsDownAndRecovers() {
    redis.kill();
    try {
      see("#status", "Redis is down");
      see("#locks .failure", "store is unavailable");
      eventually(
          () -> {
            admitted(gateway, 1, "/orders", USER, "dee");
            assertThat(browser.text("#unaided")).contains("as Redis failed");
          });
    } finally {
      redis.restart();
      awaitHealth(gateway, "UP");
    }
    see("#status", "Live");
    eventually(() -> assertThat(browser.evaluate("document.querySelector('.stale')")).isNull());
    provoked.add(503);
  }

  private void see(String selector, String... texts) {
    eventually(() -> assertThat(browser.text(selector)).contains(texts));
  }

  /** Clicks the first button in a row. */
  private void press(String panel, String cell) {
    eventually(() -> browser.row(panel, cell).findElement(By.tagName("button")).click());
  }

  /** The requests since the last call. One to anywhere else fails the test. */
  private List<String> requestsToTheGateway() {
    List<String> urls = browser.requests();
    assertThat(urls).allMatch(url -> url.startsWith(origin + "/"));
    return urls;
  }

  private void awaitPoll(String path) {
    requestsToTheGateway();
    eventually(() -> assertThat(requestsToTheGateway()).anyMatch(url -> url.endsWith("/" + path)));
  }
}
