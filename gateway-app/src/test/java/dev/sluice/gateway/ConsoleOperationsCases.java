package dev.sluice.gateway;

import static dev.sluice.gateway.Browser.eventually;
import static dev.sluice.gateway.ServiceTest.read;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Http;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** Locks and jobs. */
abstract class ConsoleOperationsCases extends ConsoleCases {
  ConsoleOperationsCases(Rig rig) {
    super(rig);
  }

  @Test
  void releasesOnlyTheGrantThatWasShown() {
    expectStatus(409);
    try (Http.Pending first = hold("/stock/7?gate=first")) {
      open("operations");
      press("#locks", "7", "button");
      see(
          "dialog",
          "fencing token " + upstream.visits("/stock/7").get(0).header("X-Fencing-Token"));
      upstream.open("first");
      first.reply();
    }
    eventually(() -> assertThat(read(gateway, "locks").get("locks")).isEmpty());
    try (Http.Pending next = hold("/stock/7?gate=next")) {
      browser.click("dialog .primary");
      eventually(() -> assertThat(browser.text("dialog .bad")).isNotBlank());
      assertThat(read(gateway, "locks").get("locks")).hasSize(1);
      browser.focused().sendKeys(Keys.ESCAPE);

      String token =
          "fencing token " + upstream.visits("/stock/7").get(1).header("X-Fencing-Token");
      go("routes");
      go("operations");
      press("#locks", "7", "button");
      see("dialog", token);
      confirm("is released");
      see("#locks", "No lock is held");
      upstream.open("next");
      next.reply();
    }
  }

  @Test
  void showsDeadLettersAndRedeliversOrDiscardsThem() {
    DeferTest.submit(gateway.http(), "/mail/welcome?status=500");
    DeferTest.submit(gateway.http(), "/mail/spam?status=500");
    eventually(() -> assertThat(read(gateway, "jobs?state=dead").get("jobs")).hasSize(2));
    open("operations");
    seeRow("#jobs", "POST /mail/spam", "answered 500");
    assertFitsAPhone();

    WebElement redeliver =
        browser.row("#jobs", "POST /mail/welcome").findElement(By.tagName("button"));
    press("#jobs", "POST /mail/spam", "[data-action=discard]");
    confirm("is discarded");
    eventually(() -> assertThat(browser.text("#jobs")).doesNotContain("/mail/spam"));
    assertThat(read(gateway, "jobs?state=dead").get("jobs")).hasSize(1);

    // The same element: a table changes in place, so that a keyboard keeps its focus.
    redeliver.sendKeys(Keys.ENTER);
    confirm("queued again");
    eventually(() -> assertThat(upstream.visits("/mail/welcome")).hasSize(2));
    assertThat(upstream.visits("/mail/spam")).hasSize(1);
  }
}
