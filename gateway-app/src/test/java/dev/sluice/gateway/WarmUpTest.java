package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.gateway.warmup.WarmUp;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class WarmUpTest extends ServiceTest {
  private static final String SENT_REQUESTS = "Warmed up with [1-9]";

  /** It would take the warm-up's requests too. */
  private final Routes routes = Routes.to(upstream).add("/**", limit("1/day"));

  private TestGateway warmedUp(String bound, Map<String, String> store, Map<String, String> more) {
    return TestGateway.start(
        SluiceApplication.withWarmUp(SluiceApplication.application()),
        routes.yaml(),
        Map.of("sluice.warm-up", bound),
        store,
        more);
  }

  @Test
  void leavesNoTrace(CapturedOutput log, @TempDir Path folder) {
    Path accessLog = folder.resolve("access.log");
    int visitsBefore = upstream.visits("/").size();
    try (RedisServer redis = RedisServer.start();
        TestGateway gateway =
            warmedUp("2s", redis.settings(), Map.of("sluice.access-log", accessLog.toString()))) {
      assertThat(log.getAll()).containsPattern(SENT_REQUESTS).doesNotContain("Refused with");
      assertThat(log.getAll().lines().filter(line -> line.contains("Netty started"))).hasSize(2);
      assertThat(upstream.visits("/")).hasSize(visitsBefore);
      assertThat(gateway.management().get("/actuator/prometheus").text())
          .doesNotContain("by-user", "sluice_requests_seconds");
      await()
          .until(
              () ->
                  Thread.getAllStackTraces().keySet().stream()
                      .noneMatch(thread -> thread.getName().startsWith("sluice-warm-up")));
      // An idle gateway has its heartbeat there, and soon its report that it had no traffic.
      assertThat(redis.keys())
          .allMatch(key -> key.contains("gateways") || key.contains(":h:"))
          .filteredOn(key -> key.matches(".*:h:\\{top}\\d+"))
          .allMatch(minute -> redis.cli("hlen", minute).equals("1"));

      assertThat(admitted(gateway, 2, "/by-user")).isOne();
      await().untilAsserted(() -> assertThat(accessLog).content().hasLineCount(2));
      await().until(() -> log.getAll().contains("Refused with"));
    }
  }

  @Test
  void worksInDecideModeWithTlsAndWithoutRedis(CapturedOutput log, @TempDir Path folder)
      throws IOException, GeneralSecurityException {
    Certificate certificate = Certificate.create(folder, "server");
    Map<String, String> settings =
        Map.of(
            "sluice.mode", "decide",
            "server.ssl.certificate", certificate.pem().toUri().toString(),
            "server.ssl.certificate-private-key", certificate.key().toUri().toString());
    Map<String, String> noRedis =
        Map.of(
            "spring.data.redis.host",
            Ports.LOOPBACK,
            "spring.data.redis.port",
            String.valueOf(Ports.free()));
    try (TestGateway gateway = warmedUp("1ms", noRedis, settings)) {
      assertThat(log.getAll()).containsPattern(SENT_REQUESTS);
      assertThat(gateway.management().get("/actuator/health/readiness").status()).isEqualTo(200);
    }
  }

  @Test
  void zeroSwitchesItOff(CapturedOutput log) {
    warmedUp("0", MEMORY, Map.of()).close();
    assertThat(log.getAll()).contains("Started").doesNotContain("Warm");
  }

  @Test
  void aFailureIsLoggedAndTheStartGoesOn(CapturedOutput log) {
    SpringApplication application = SluiceApplication.application();
    application.addInitializers(
        context ->
            context
                .getBeanFactory()
                .registerSingleton("warmUp", new WarmUp(context, Object.class, new Properties())));
    try (TestGateway gateway = TestGateway.start(application, routes.yaml(), MEMORY)) {
      assertThat(log.getAll()).contains("The warm-up has failed");
      assertThat(admitted(gateway, 2, "/orders")).isOne();
    }
  }
}
