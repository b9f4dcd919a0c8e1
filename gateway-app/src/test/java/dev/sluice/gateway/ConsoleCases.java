package dev.sluice.gateway;

import static dev.sluice.gateway.Browser.eventually;
import static dev.sluice.gateway.ServiceTest.admin;
import static dev.sluice.gateway.ServiceTest.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.TestInstance;
import org.openqa.selenium.By;

/** The base of each view's cases, which {@link ConsoleTest} runs. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ConsoleCases {
  static final String MARKUP = "<img src=x onerror=alert(1)>";
  static final String USER = "X-User";
  static final String API_KEY = "X-Api-Key";

  record Rig(Browser browser, TestGateway gateway, Upstream upstream) {}

  final Browser browser;
  final TestGateway gateway;
  final Upstream upstream;

  /** Chromium logs every failed request, however well the page deals with it. */
  private final List<String> expectedComplaints = new ArrayList<>();

  private final Set<String> origins = new HashSet<>();
  private String origin = "";

  ConsoleCases(Rig rig) {
    browser = rig.browser();
    gateway = rig.gateway();
    upstream = rig.upstream();
  }

  @AfterEach
  void nothingWentElsewhereOrWrong() {
    try {
      requestsToTheGateway();
      assertThat(browser.complaints())
          .allMatch(line -> expectedComplaints.stream().anyMatch(line::contains));
      assertThat(browser.evaluate("document.querySelector('img[src=x]')")).isNull();
    } finally {
      expectedComplaints.clear();
      browser.leave();
    }
  }

  /** Signs in, and follows a link such as {@code keys?period=week}. */
  void open(String view) {
    open(gateway.managementUrl(), view);
  }

  void open(String managementUrl, String view) {
    origin = managementUrl;
    origins.add(origin);
    browser.open(origin + "/sluice#token=" + ServiceTest.TOKEN);
    eventually(() -> browser.find("#view h1"));
    go(view);
  }

  void go(String view) {
    browser.open(origin + "/sluice/#/" + view);
    // The view changes in a later task, and closes any dialog that was opened before.
    browser.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))");
  }

  void see(String selector, String... texts) {
    eventually(() -> assertThat(browser.text(selector)).contains(texts));
  }

  /** Waits until the row that has this cell matches, with each run of white space as one space. */
  void seeRow(String card, String cell, String pattern) {
    eventually(
        () ->
            assertThat(browser.row(card, cell).getText().replaceAll("\\s+", " "))
                .containsPattern(pattern));
  }

  /** Clicks a link or button in the row that has this cell. */
  void press(String card, String cell, String control) {
    eventually(() -> browser.row(card, cell).findElement(By.cssSelector(control)).click());
  }

  /** Presses the dialog's main button, and waits for the message of success. */
  void confirm(String success) {
    browser.click("dialog .primary");
    see("#toast", success);
  }

  /** At a phone's width, nothing sticks out of the page or its card, and no address is broken. */
  void assertFitsAPhone() {
    String overflowing =
        """
        [...document.querySelectorAll('html, .card, td')]
          .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText).join()\
        """;
    String broken =
        """
        [...document.querySelectorAll('#console *')].flatMap(box => [...box.childNodes])
          .filter(text => {
            const range = new Range();
            range.selectNode(text);
            return /127[.]0/.test(text.data) && range.getClientRects().length > 1;
          }).map(text => text.data).join()\
        """;
    browser.resize(360);
    // Charts are drawn again a frame later.
    eventually(() -> assertThat(browser.evaluate(overflowing)).isEqualTo(""));
    eventually(() -> assertThat(browser.evaluate(broken)).isEqualTo(""));
    browser.resize(1280);
  }

  /** Creates a customer through the admin API, and returns its API key. */
  String customer(String id, String plan) {
    admin(gateway, "POST", "consumers/" + id, "{\"plan\": \"" + plan + "\"}");
    return json(admin(gateway, "POST", "consumers/" + id + "/keys", "{}")).get("key").asString();
  }

  /** Sends a POST, and returns once the upstream has it. */
  Http.Pending hold(String uri, String... headers) {
    String path = uri.replaceAll("\\?.*", "");
    int before = upstream.visits(path).size();
    Http.Pending pending = gateway.http().begin("POST", uri, new byte[0], headers);
    eventually(() -> assertThat(upstream.visits(path)).hasSizeGreaterThan(before));
    return pending;
  }

  void expectStatus(int status) {
    expectComplaint("status of " + status);
  }

  void expectComplaint(String text) {
    expectedComplaints.add(text);
  }

  /** The requests since the last call. One to anywhere else fails the test. */
  List<String> requestsToTheGateway() {
    List<String> urls = browser.requests();
    assertThat(urls).allMatch(url -> origins.stream().anyMatch(own -> url.contains(own + "/")));
    return urls;
  }
}
