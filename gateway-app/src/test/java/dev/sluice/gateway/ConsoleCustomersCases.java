package dev.sluice.gateway;

import static dev.sluice.gateway.Browser.eventually;
import static dev.sluice.gateway.ServiceTest.admin;
import static dev.sluice.gateway.ServiceTest.admitted;
import static dev.sluice.gateway.ServiceTest.read;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.YearMonth;
import java.time.ZoneOffset;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** Customers, their keys and their usage. */
abstract class ConsoleCustomersCases extends ConsoleCases {
  ConsoleCustomersCases(Rig rig) {
    super(rig);
  }

  @BeforeAll
  void sendTraffic() {
    String key = customer("bea", "small");
    assertThat(admitted(gateway, 3, "/api", API_KEY, key)).isEqualTo(2);
    // The upstream echoes the request, which therefore holds the answer's usage.
    String chat =
        """
        {"messages": [], "max_tokens": 2000, "usage": {"prompt_tokens": 1200, "completion_tokens": 34}}\
        """;
    String uri = "/chat/completions?echo&h.Content-Type=application/json";
    assertThat(
            gateway
                .http()
                .post(uri, chat, API_KEY, key, "Content-Type", "application/json")
                .status())
        .isEqualTo(200);
  }

  @Test
  void createsChangesDisablesAndDeletesACustomer() {
    expectStatus(404);
    open("customers");
    browser.click("#create");
    browser.type("[name=id]", "bea", Keys.ENTER);
    see("dialog .bad", "exists already");
    browser.type("[name=id]", "a/b?" + MARKUP);
    browser.type("[name=plan]", "small");
    browser.type("[name=claims]", "{org: acme}");
    browser.click("dialog .primary");
    see("dialog .bad", "not JSON");
    browser.type("[name=claims]", "{\"org\": \"acme\", \"n\": 9007199254740993}");
    confirm("is created");
    see("#view", "a/b?" + MARKUP, "small", "org: \"acme\"", "n: 9007199254740993");

    String key = createKey();
    assertThat(gateway.http().get("/api", API_KEY, key).header("RateLimit-Policy"))
        .contains("q=2;");
    browser.click("#edit");
    browser.type("dialog [name=plan]", "pro", Keys.ENTER);
    see("#details", "pro", "org: \"acme\"");
    seeRow("#limits", "team", "70/day by claim:org, on the plan pro 70");
    eventually(
        () ->
            assertThat(gateway.http().get("/api", API_KEY, key).header("RateLimit-Policy"))
                .contains("q=50;"));

    browser.click("#toggle");
    confirm("is disabled");
    awaitStatus(key, 403);
    browser.click("#delete");
    confirm("is deleted");
    awaitStatus(key, 401);
    eventually(() -> assertThat(browser.text("#customers")).contains("bea").doesNotContain(MARKUP));
  }

  @Test
  void findsACustomerBeyondTheFirstPageAndRevokesAKey() {
    for (int i = 10; i < 40; i++) {
      admin(gateway, "POST", "consumers/shop-" + i, "{}");
    }
    open("customers");
    see("#customers", "shop-10");
    assertThat(browser.text("#customers")).doesNotContain("shop-39");
    browser.click(".pager :last-child");
    see("#customers", "shop-39");
    assertFitsAPhone();
    browser.type("[name=search]", "shop-17 ");
    press("#customers", "shop-17", "a");

    String key = createKey();
    awaitStatus(key, 200);
    browser.click("[data-action=revoke]");
    confirm("is revoked");
    see("#api-keys", "No API keys");
    awaitStatus(key, 401);
  }

  @Test
  void showsAMonthsUsageWithTokensAsTokensAndDownloadsIt(@TempDir Path downloads) {
    eventually(
        () ->
            assertThat(read(gateway, "usage?user=bea").toString())
                .contains("\"refused\":1", "1234"));
    open("usage");
    seeRow("#usage", "bea", "^bea api 2 2 1$");
    seeRow("#usage", "chat", "^bea chat 1 1,234 tokens 0$");
    assertFitsAPhone();
    browser.saveDownloadsIn(downloads);
    browser.click("#csv");
    Path csv = downloads.resolve("usage-" + YearMonth.now(ZoneOffset.UTC) + ".csv");
    eventually(() -> assertThat(csv).content().contains("bea,api,2,2,1", "bea,chat,1,1234,0"));

    press("#usage", "chat", "a");
    see("#usage", "Tokens\n1,234", "Tokens a day");
    seeRow("#limits", "chat", "60000 tokens/day by user 5[89],\\d{3} tokens");
    see("#last-refusal", "Rule\n2/day", "Plan\nsmall");
    browser.click("#usage [value=api]");
    see("#usage", "Admitted\n2", "Refused\n1", "Requests a day");
    assertFitsAPhone();
  }

  /** Makes a key for the customer that is shown, which the page then forgets. */
  private String createKey() {
    browser.click("#new-key");
    browser.click("dialog .primary");
    see("dialog", "shown this once");
    String key = browser.text(".secret");
    // The second half of a double click, on Done.
    browser.evaluate(
        "document.querySelector('dialog[open] footer > :last-child')"
            + ".dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true}))");
    browser.click("dialog .primary");
    assertThat(browser.evaluate("String(getSelection())")).isEqualTo(key);
    browser.focused().sendKeys(Keys.ESCAPE);
    see("#api-keys", "Revoke");
    eventually(
        () ->
            assertThat(browser.evaluate("document.body.outerHTML")).asString().doesNotContain(key));
    return key;
  }

  private void awaitStatus(String key, int status) {
    eventually(
        () -> assertThat(gateway.http().get("/api", API_KEY, key).status()).isEqualTo(status));
  }
}
