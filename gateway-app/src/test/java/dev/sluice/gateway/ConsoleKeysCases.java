package dev.sluice.gateway;

import static dev.sluice.gateway.Browser.eventually;
import static dev.sluice.gateway.ServiceTest.admitted;
import static dev.sluice.gateway.ServiceTest.read;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Http;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Who is refused and why, and what can be done about it. */
abstract class ConsoleKeysCases extends ConsoleCases {
  /** An hour may end during the test. */
  private static final String KEYS = "keys?period=week";

  ConsoleKeysCases(Rig rig) {
    super(rig);
  }

  @BeforeAll
  void sendTraffic() {
    assertThat(admitted(gateway, 9, "/orders", USER, MARKUP)).isEqualTo(3);
    assertThat(admitted(gateway, 2, "/hidden", USER, "secret")).isEqualTo(1);
    assertThat(admitted(gateway, 1, "/files/42", USER, "a&b+c")).isEqualTo(1);
    assertThat(admitted(gateway, 2, "/render", USER, "dear", "X-Cost", "60")).isEqualTo(1);
    assertThat(admitted(gateway, 2, "/trial", USER, "watched")).isEqualTo(2);
    assertThat(admitted(gateway, 3, "/twice", USER, "tom")).isEqualTo(2);
    assertThat(admitted(gateway, 3, "/api", API_KEY, customer("sam", "small"))).isEqualTo(2);
    try (Http.Pending running = hold("/export?gate=export", USER, "eager")) {
      assertThat(gateway.http().get("/export", USER, "eager").status()).isEqualTo(429);
      upstream.open("export");
      running.reply();
    }
    eventually(
        () ->
            assertThat(read(gateway, "refusals?period=week").toString()).contains("eager", "sam"));
  }

  @Test
  void showsTheRuleThatRefusedAKeyOnAPlanOrWithACost() {
    open(KEYS);
    lookUp("api", "sam");
    see("#verdict", "Being limited", "2/day on the plan small");
    see("#last-refusal", "Filter\nRateLimit", "Rule\n2/day", "Plan\nsmall", " UTC (", " ago)");
    assertFitsAPhone();
    browser.click("[name=plan] [value=pro]");
    see("#counts", "50/day", "On the plan pro, as chosen here");

    lookUp("render", "dear");
    see("#verdict.bad", "Refused", "The request cost 60", "100/day has 40 left");
    see("#last-refusal", "Cost\n60");
  }

  @Test
  void tellsAKeyNeverSeenAndAShadowLimitFromARefusal() {
    open(KEYS);
    lookUp("twice", "nobody");
    see("#verdict", "Never seen");
    lookUp("trial", "watched");
    see("#verdict", "Not enforced", "would have refused");
  }

  @Test
  void trimsAPastedKeyAndOffersTheNamesThatExist() {
    expectStatus(404);
    open(KEYS);
    lookUp("twice", " tom ");
    see("#verdict", "Being limited", "2/week");

    go("key?name=twise&id=x");
    see("#key .notice", "twise", "twice");
    go(KEYS);
    see("#lookup select", "twice", "orders", "export");
  }

  @Test
  void listsWhoIsRefusedByAnyFilterAndCountsARequestOnce() {
    open(KEYS);
    seeRow("#top", "tom", "twice 3 1$");
    seeRow("#refusals", "eager", "ConcurrencyLimit: Only one request may be in flight.* 1$");
    assertFitsAPhone();
    press("#refusals", "eager", "a");
    see("#verdict", "Refused", "ConcurrencyLimit");
  }

  @Test
  void showsWhoIsBannedAndAResetLetsThemIn() {
    open(KEYS);
    press("#refusals", MARKUP, "a");
    see("#view", MARKUP, "Banned", "3/day");
    browser.click("#reset");
    see("dialog", MARKUP);
    confirm("is reset");
    see("#verdict", "has 3 left");
    eventually(() -> assertThat(admitted(gateway, 1, "/orders", USER, MARKUP)).isEqualTo(1));
  }

  @Test
  void overridesAKeyThatIsShownOnlyAsADigest() {
    expectStatus(400);
    open(KEYS);
    lookUp("hidden", "secret");
    see("#verdict", "1/day is used up");
    String digest = browser.text("#view h1");
    assertThat(digest).startsWith("#");
    assertThat(browser.evaluate("location.href")).asString().doesNotContain("secret");

    browser.click("#set-override");
    browser.type("[name=limits]", "1,000/min", Keys.ENTER);
    see("dialog .bad", "1000/min");
    browser.type("[name=limits]", "5/day");
    browser.type("[name=ttl]", "2h", Keys.ENTER);
    see("#verdict", "override of 5/day has 4 left");
    eventually(() -> assertThat(admitted(gateway, 1, "/hidden", USER, "secret")).isEqualTo(1));

    go("operations");
    seeRow("#overrides", digest, "hidden 5/day");
    press("#overrides", digest, "button");
    confirm("is removed");
    see("#overrides", "No key has limits of its own");
  }

  @Test
  void looksUpAKeyOfSeveralPartsAndBlocksIt() {
    expectStatus(404); // The override can be removed between the page's two calls.
    open(KEYS);
    lookUp("files", "a&b+c" + Keys.TAB + "42");
    see("#verdict.good", "Within its limits", "2/day has 1 left");

    browser.click("#block");
    confirm("0/s");
    see("#verdict", "Blocked");
    eventually(() -> assertThat(admitted(gateway, 1, "/files/42", USER, "a&b+c")).isZero());
    browser.click("#remove-override");
    confirm("is removed");
    see("#override", "no limits of its own");
  }

  private void lookUp(String name, String key) {
    go(KEYS);
    browser.click("#lookup [value=" + name + "]");
    browser.type("[name=key]", key, Keys.ENTER);
  }
}
