package dev.sluice.gateway;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import tools.jackson.databind.json.JsonMapper;

/** Headless Chromium. Its driver is named outright, so Selenium never looks for one to download. */
final class Browser implements AutoCloseable {
  private final ChromeDriver driver;

  Browser() {
    File program =
        onPath("chromedriver")
            .orElseThrow(
                () -> new IllegalStateException("Install chromedriver, as scripts/test does."));
    ChromeOptions options = new ChromeOptions();
    onPath("chromium").ifPresent(options::setBinary);
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--disable-dev-shm-usage",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability(
        ChromeOptions.LOGGING_PREFS,
        Map.of(LogType.BROWSER, "WARNING", LogType.PERFORMANCE, "ALL"));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(program).build(), options);
    leave();
  }

  private static Optional<File> onPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator))
        .map(folder -> new File(folder, program))
        .filter(File::canExecute)
        .findFirst();
  }

  /**
   * Tries until it passes: a live page may not have an element yet, or may just have replaced it.
   */
  static void eventually(ThrowingRunnable attempt) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .pollInSameThread()
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(attempt);
  }

  void open(String url) {
    driver.get(url);
  }

  /** Goes to a blank page, and forgets the requests and complaints so far. */
  void leave() {
    open("about:blank");
    resize(1280);
    requests();
    complaints();
  }

  void resize(int width) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", false));
  }

  void saveDownloadsIn(Path folder) {
    driver.executeCdpCommand(
        "Browser.setDownloadBehavior",
        Map.of("behavior", "allow", "downloadPath", folder.toString()));
  }

  WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  /** The visible text. */
  String text(String selector) {
    return find(selector).getText();
  }

  /** The row of the panel's table in which a cell, or a part of one, has this text. */
  WebElement row(String panel, String text) {
    return find(panel)
        .findElement(By.xpath(".//tr[td/descendant-or-self::*[.='%s']]".formatted(text)));
  }

  void click(String selector) {
    eventually(() -> find(selector).click());
  }

  void type(String selector, CharSequence... keys) {
    eventually(
        () -> {
          find(selector).clear();
          find(selector).sendKeys(keys);
        });
  }

  WebElement focused() {
    return driver.switchTo().activeElement();
  }

  Object evaluate(String expression) {
    return driver.executeScript("return " + expression);
  }

  /** The addresses asked for since the last call. */
  List<String> requests() {
    return log(LogType.PERFORMANCE)
        .map(entry -> JsonMapper.shared().readTree(entry).get("message"))
        .filter(event -> event.get("method").asString().equals("Network.requestWillBeSent"))
        .map(event -> event.at("/params/request/url").asString())
        .toList();
  }

  /** The errors and warnings in the browser's own console since the last call. */
  List<String> complaints() {
    return log(LogType.BROWSER).toList();
  }

  private Stream<String> log(String type) {
    return driver.manage().logs().get(type).getAll().stream().map(LogEntry::getMessage);
  }

  @Override
  public void close() {
    driver.quit();
  }
}
