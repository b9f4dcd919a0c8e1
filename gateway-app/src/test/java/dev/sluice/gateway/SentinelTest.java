package dev.sluice.gateway;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.TestGateway;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A master and its replica, watched by three Sentinels that have a password of their own. */
class SentinelTest extends ServiceTest {
  private static final Duration FAILOVER = Duration.ofSeconds(45);

  private final List<RedisServer> servers = new ArrayList<>();
  private RedisServer master;
  private RedisServer replica;
  private List<RedisServer> sentinels;

  private RedisServer server(String options) {
    RedisServer server = RedisServer.start(options.split(" "));
    servers.add(server);
    return server;
  }

  @BeforeEach
  void formTheGroup() {
    String options = "--requirepass data --masterauth data --repl-diskless-sync-delay 0";
    master = server(options);
    replica = server(options + " --replicaof 127.0.0.1 " + master.port());
    await().until(() -> master.cli("info", "replication").contains("state=online"));
    sentinels = Stream.generate(() -> server("--requirepass watch --sentinel")).limit(3).toList();
    for (RedisServer sentinel : sentinels) {
      sentinel.cli("sentinel", "monitor", "main", "127.0.0.1", master.port(), 2);
      String settings = "auth-pass data down-after-milliseconds 2000 failover-timeout 4000";
      assertThat(sentinel.cli((Object[]) ("sentinel set main " + settings).split(" ")))
          .isEqualTo("OK");
    }
    for (RedisServer sentinel : sentinels) {
      await()
          .atMost(FAILOVER)
          .until(() -> sentinel.cli("info", "sentinel").contains("slaves=1,sentinels=3"));
    }
  }

  @AfterEach
  void stopTheGroup() {
    servers.forEach(RedisServer::close);
    servers.clear();
  }

  private TestGateway start() {
    return EveryFilter.start(
        upstream,
        Map.of(
            "spring.data.redis.sentinel.master", "main",
            "spring.data.redis.sentinel.nodes",
                sentinels.stream().map(RedisServer::address).collect(joining(",")),
            "spring.data.redis.sentinel.password", "watch",
            "spring.data.redis.password", "data"));
  }

  /** Waits until a lock that the gateway grants is written on the replica as a master. */
  private void awaitFailover(TestGateway gateway) {
    await()
        .atMost(FAILOVER)
        .until(
            () ->
                !replica.masters().isEmpty()
                    && replica.cli("client", "list").contains("sub=2")
                    && gateway.http().get("/lock/" + UUID.randomUUID()).status() == 200);
    awaitHealth(gateway, "UP");
  }

  @Test
  void stateOutlivesTheMasterEvenWhenTheFirstSentinelFallsSilentToo() {
    try (TestGateway gateway = start()) {
      Http http = gateway.http();
      assertThat(admitted(gateway, 3, "/sliding-window", "X-User", "ann")).isEqualTo(2);
      assertThat(http.post("/once", "{}", "Idempotency-Key", "paid").status()).isEqualTo(200);
      assertThat(http.get("/lock/kept").status()).isEqualTo(200);
      Http.Reply job = http.post("/later/kept", "{}", "Deliver-After", "3");

      sentinels.get(0).freeze();
      master.kill();
      awaitHealth(gateway, "DEGRADED");
      assertProblem(http.get("/lock/kept"), 503);
      awaitFailover(gateway);

      EveryFilter.awaitJob(http, job, "delivered");
      assertThat(http.post("/once", "{}", "Idempotency-Key", "paid").status()).isEqualTo(200);
      assertThat(upstream.visits("/once"))
          .filteredOn(visit -> "paid".equals(visit.header("Idempotency-Key")))
          .hasSize(1);
      await().atMost(FAILOVER).until(() -> http.get("/lock/kept").status() == 200);
      assertOneAtATime("/lock/kept");
      try (TestGateway newcomer = start()) {
        awaitHealth(newcomer, "UP");
        assertThat(admitted(newcomer, 1, "/sliding-window", "X-User", "ann")).isZero();
      }
      EveryFilter.assertWorks(gateway, upstream);
    }
  }

  @Test
  void aMasterThatIsDeposedAliveIsLeftThoughItWouldStillTakeWrites() {
    // Otherwise the Sentinels would demote it after some seconds, and disconnect its clients.
    master.cli("acl", "setuser", "default", "-replicaof", "-slaveof");
    try (TestGateway gateway = start()) {
      await()
          .atMost(FAILOVER)
          .until(() -> sentinels.get(0).cli("sentinel", "failover", "main"), "OK"::equals);
      awaitFailover(gateway);

      assertThat(master.masters()).isNotEmpty();
      assertThat(master.cli("client", "list")).doesNotContain("sub=2");
      assertThat(admitted(gateway, 3, "/token-bucket", "X-User", "bob")).isEqualTo(2);
    }
  }

  @Test
  void aNameThatTheSentinelsDoNotKnowIsReported() {
    sentinels.forEach(sentinel -> sentinel.cli("sentinel", "remove", "main"));
    try (TestGateway gateway = start()) {
      assertProblem(gateway.http().get("/lock/1"), 503);
      assertThat(health(gateway).toString()).contains("DEGRADED", "No such master");
    }
  }
}
