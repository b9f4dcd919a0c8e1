package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Redis over TLS, with client certificates. The plain ports are for this test's own commands. */
class TlsTest extends ServiceTest {
  private static final String BUNDLE = "spring.ssl.bundle.pem.redis.";

  private final Routes routes =
      Routes.to(upstream).add("/limited", perUser("2/day", "on-store-failure: deny"));
  private Certificate server;
  private Certificate client;

  @BeforeAll
  void makeCertificates(@TempDir Path folder) throws IOException, GeneralSecurityException {
    server = Certificate.create(folder, "server");
    client = Certificate.create(folder, "client");
  }

  private RedisServer redis(int tlsPort, Certificate trusted, String... more) {
    List<String> options = new ArrayList<>(List.of("--tls-port", String.valueOf(tlsPort)));
    options.addAll(List.of("--tls-cert-file", server.pem().toString()));
    options.addAll(List.of("--tls-key-file", server.key().toString()));
    options.addAll(List.of("--tls-ca-cert-file", trusted.pem().toString()));
    options.addAll(List.of(more));
    return RedisServer.startLocal(options.toArray(String[]::new));
  }

  private static Map<String, String> tls(
      Certificate trusted, Certificate own, Map<String, String> where) {
    Map<String, String> settings = new HashMap<>(where);
    settings.put("spring.data.redis.ssl.bundle", "redis");
    settings.put(BUNDLE + "truststore.certificate", trusted.pem().toUri().toString());
    settings.put(BUNDLE + "keystore.certificate", own.pem().toUri().toString());
    settings.put(BUNDLE + "keystore.private-key", own.key().toUri().toString());
    return settings;
  }

  private static Map<String, String> at(String host, int port) {
    return Map.of("spring.data.redis.host", host, "spring.data.redis.port", String.valueOf(port));
  }

  @Test
  void everyFilterWorksOnAServer() {
    int port = Ports.free();
    try (RedisServer ignored = redis(port, client);
        TestGateway gateway =
            EveryFilter.start(upstream, tls(server, client, at("127.0.0.1", port)))) {
      EveryFilter.assertWorks(gateway, upstream);
    }
  }

  @Test
  void aClusterIsFollowedFromItsSeedToAnotherNode() {
    int seedPort = Ports.free();
    int ownerPort = Ports.free();
    String[] options = {"--cluster-enabled", "yes", "--tls-cluster", "yes"};
    try (RedisServer seed = redis(seedPort, server, options);
        RedisServer owner = redis(ownerPort, server, options)) {
      owner.cli("cluster", "addslotsrange", 0, 16_383);
      seed.cli("cluster", "meet", "127.0.0.1", ownerPort);
      for (RedisServer node : List.of(seed, owner)) {
        await().until(() -> node.cli("cluster", "info").contains("cluster_state:ok"));
      }
      assertLimits(Map.of("spring.data.redis.cluster.nodes", "127.0.0.1:" + seedPort));
    }
  }

  @Test
  void aSentinelIsAskedOverTlsToo() {
    int masterPort = Ports.free();
    int sentinelPort = Ports.free();
    try (RedisServer ignored = redis(masterPort, server);
        RedisServer sentinel =
            redis(sentinelPort, server, "--tls-replication", "yes", "--sentinel")) {
      sentinel.cli("sentinel", "monitor", "main", "127.0.0.1", masterPort, 1);
      assertLimits(
          Map.of(
              "spring.data.redis.sentinel.master",
              "main",
              "spring.data.redis.sentinel.nodes",
              "127.0.0.1:" + sentinelPort));
    }
  }

  /** Nodes that talk to each other trust the servers' certificate, so the gateway shows that. */
  private void assertLimits(Map<String, String> where) {
    try (TestGateway gateway = start(routes, tls(server, server, where))) {
      assertThat(admitted(gateway, 3, "/limited")).isEqualTo(2);
    }
  }

  @Test
  void aCertificateFromAStrangerOrForAnotherNameIsRefused() {
    int port = Ports.free();
    try (RedisServer redis = redis(port, client)) {
      assertRefused(tls(client, client, at("127.0.0.1", port)), "(?i).*(certif|signature).*");
      assertRefused(tls(server, client, at("localhost", port)), ".*localhost found.*");
      assertThat(redis.scriptCalls()).isZero();
    }
  }

  private void assertRefused(Map<String, String> settings, String cause) {
    try (TestGateway gateway = start(routes, settings)) {
      assertProblem(gateway.http().get("/limited"), 503);
      assertThat(health(gateway).toString()).contains("DEGRADED").matches(cause);
    }
  }

  @Test
  void aUrlUsesTheTrustStoreOfTheJvm() {
    int port = Ports.free();
    List<String> program = new ArrayList<>(GatewayProcess.program(SluiceApplication.class, "256m"));
    program.add(0, "-Djavax.net.ssl.trustStore=" + server.store());
    program.add(0, "-Djavax.net.ssl.trustStorePassword=" + Certificate.STORE_PASSWORD);
    Map<String, String> url = Map.of("sluice.rate-limit.redis-url", "rediss://127.0.0.1:" + port);
    try (RedisServer shared = RedisServer.start();
        RedisServer counts = redis(port, client, "--tls-auth-clients", "no");
        GatewayProcess gateway =
            new GatewayProcess(program, routes.yaml(), shared.settings(), url)) {
      assertThat(gateway.ready().http().get("/limited").status()).isEqualTo(200);
      assertThat(counts.scriptCalls()).isPositive();
    }
  }
}
