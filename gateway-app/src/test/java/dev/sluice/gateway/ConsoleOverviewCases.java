package dev.sluice.gateway;

import static dev.sluice.gateway.Browser.eventually;
import static dev.sluice.gateway.ServiceTest.admitted;
import static dev.sluice.gateway.ServiceTest.read;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.RedisServer;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.openqa.selenium.Keys;

/**
 * The history of all gateways, and whether a figure is current. Each case stops more than the last.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class ConsoleOverviewCases extends ConsoleCases {
  private final GatewayProcess second;
  private final RedisServer redis;

  ConsoleOverviewCases(Rig rig, GatewayProcess second, RedisServer redis) {
    super(rig);
    this.second = second.ready();
    this.redis = redis;
  }

  @Test
  @Order(1)
  void chartsWhatAllGatewaysDidBeforeThePageOpenedWithGapsForNoData() {
    assertThat(admitted(gateway, 3, "/search")).isEqualTo(3);
    for (int i = 0; i < 4; i++) {
      second.http().get("/search");
    }
    eventually(
        () ->
            assertThat(
                    read(gateway, "history?route=search")
                        .get("minutes")
                        .valueStream()
                        .mapToLong(minute -> minute.get("requests").asLong(0))
                        .sum())
                .isEqualTo(7));
    open("route?id=search&minutes=1440");
    see("#total-requests", "7");
    see("#total-refused", "2", "28.6% of requests");
    see("#traffic figure", "Requests a minute", "Served", "Refused", "No data");
    assertThat(browser.find("#traffic path.refused").getRect().height).isPositive();
    browser.find("#traffic .plot").sendKeys(Keys.HOME);
    see("#traffic .tooltip", "UTC", "No data");

    go("overview");
    see("#busiest-routes", "Requests");
    assertFitsAPhone();
  }

  @Test
  @Order(2)
  void namesItsGatewayAndSaysWhenOneIsLateOrAWriteGoesUnanswered() {
    expectComplaint("net::ERR_");
    admitted(gateway, 1, "/orders", USER, "lee");
    String name = read(gateway, "fleet").get("self").asString();
    String secondName = ":" + second.addresses().get("SERVER_PORT");
    open(
        "http://127.0.0.1:" + second.addresses().get("MANAGEMENT_SERVER_PORT"),
        "key?name=orders&key=lee");
    see("#served-by", secondName);
    browser.click("#reset");
    confirm("is reset");
    eventually(() -> assertThat(second.log()).contains("reset the counts of lee of orders"));

    browser.click("#block");
    second.freeze();
    browser.click("dialog .primary");
    see("#status", "Late"); // After the call's timeout, it would be "No connection".
    see("#key .notice", "slow to answer", "As of");
    second.kill();
    see("dialog .warn", "outcome is unknown");

    open("overview");
    see("#served-by", name);
    see("#status", "1 gateway late");
    see("#trouble", secondName);
    see("#gateways", "1 of 2 gateways alive", "this gateway");
  }

  @Test
  @Order(3)
  void marksFiguresAsOldWhileRedisIsDownAndRecovers() {
    expectStatus(503);
    open("overview?minutes=15");
    seeRow("#nodes", redis.address(), "Up");
    see("#traffic", "Requests a minute");
    redis.kill();
    try {
      see("#status", "Redis is down");
      see("#gateways", "Not current");
      see("#traffic .notice", "store is unavailable", "As of");
      seeRow("#nodes", redis.address(), "Failing");
    } finally {
      redis.restart();
    }
    eventually(
        () ->
            assertThat(browser.evaluate("document.querySelector('[data-state=stale]')")).isNull());
    seeRow("#nodes", redis.address(), "Up");
  }
}
