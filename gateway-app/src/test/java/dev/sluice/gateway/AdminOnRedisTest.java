package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.RedisCluster;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class AdminOnRedisTest extends AdminContract {
  private final Routes withJobs = routes.add("/hook/**", "Defer");

  @AutoClose private final RedisCluster cluster = RedisCluster.start(0);

  @AutoClose
  private final TestGateway first = start(withJobs, cluster.settings(), KEYS, SECRET, ADMIN);

  @AutoClose
  private final TestGateway second = start(withJobs, cluster.settings(), KEYS, SECRET, ADMIN);

  @Override
  TestGateway serving() {
    return first;
  }

  @Override
  TestGateway ordered() {
    return second;
  }

  @Test
  void listsADeadLetterAndDeliversItAgain() {
    String job = DeferTest.submit(first.http(), "/hook/a?status=400");
    String id = job.substring(job.lastIndexOf('/') + 1);
    DeferTest.awaitState(first.http(), job, "dead");
    JsonNode letter = read(second, "jobs?state=dead").get("jobs").get(0);
    assertThat(
            Stream.of("id", "route", "method", "path", "failure")
                .map(member -> letter.get(member).asString()))
        .containsExactly(id, "hook", "POST", "/hook/a", "the upstream answered 400");
    assertThat(Instant.parse(letter.get("diedAt").asString())).isInThePast();

    order("POST", "jobs/" + id);
    await().until(() -> upstream.visits("/hook/a").size() == 2);

    String waiting = DeferTest.submit(first.http(), "/hook/b", DeferTest.AFTER, "3600");
    assertProblem(admin(second, "POST", waiting.replace("/_sluice/", "")), 409);
  }

  @Test
  void listsAndDeletesWaitingJobsAndDeadLetters() {
    String running = DeferTest.submit(first.http(), "/hook/running?gate=deletion");
    DeferTest.awaitState(first.http(), running, "running");
    String soonest = DeferTest.submit(first.http(), "/hook/w", DeferTest.AFTER, "600");
    Crowd.run(120, 8, i -> DeferTest.submit(first.http(), "/hook/w", DeferTest.AFTER, "7200"));
    JsonNode waiting = read(second, "jobs?state=waiting&route=hook").get("jobs");
    assertThat(waiting).hasSize(100);
    assertThat(soonest).endsWith(waiting.at("/1/id").asString());
    assertThat(waiting.at("/1/state").asString()).isEqualTo("scheduled");

    order("DELETE", soonest.replace("/_sluice/", ""));
    assertProblem(first.http().get(soonest), 404);
    assertProblem(admin(second, "DELETE", running.replace("/_sluice/", "")), 409);
    assertProblem(admin(second, "DELETE", "jobs?state=waiting"), 400);
    assertProblem(admin(second, "DELETE", "jobs?state=waiting&route=hock"), 404);
    assertThat(
            json(admin(second, "DELETE", "jobs?state=waiting&route=hook")).get("deleted").asInt())
        .isGreaterThanOrEqualTo(120);
    assertThat(read(second, "jobs?state=waiting").get("jobs")).hasSize(1);
    upstream.open("deletion");

    String dead = DeferTest.submit(first.http(), "/hook/dead?status=400");
    DeferTest.awaitState(first.http(), dead, "dead");
    admin(second, "DELETE", "jobs?state=dead&route=hook");
    assertThat(read(second, "jobs?state=dead").get("jobs")).isEmpty();
    assertProblem(first.http().get(dead), 404);
  }

  @Test
  void showsTheFleetAndThisGatewaysDecisions() {
    await().until(() -> read(second, "fleet").get("gateways").asInt() == 2);
    assertThat(read(second, "fleet").get("nodes"))
        .hasSize(3)
        .allMatch(node -> node.get("trouble").isNull() && node.get("usedMemory").asLong() > 0);
    String firstsName = read(first, "fleet").get("self").asString();
    assertThat(firstsName).endsWith(first.url().substring(first.url().lastIndexOf(':')));
    String roster = "sluice:v1:g:{sluice:v1:gateways}";
    cluster
        .masterOf(roster)
        .cli(
            "zadd",
            roster,
            Instant.now().minusSeconds(10).toEpochMilli(),
            UUID.randomUUID() + "frozen:80");
    await()
        .untilAsserted(
            () ->
                assertThat(
                        read(second, "fleet")
                            .get("members")
                            .valueStream()
                            .map(each -> each.get("name").asString() + " " + each.get("late")))
                    .contains(firstsName + " false", "frozen:80 true"));
    admitted(second, 7, "/api/x", USER, "counted");
    JsonNode api = read(second, "decisions").get("routes").get(0);
    assertThat(List.of(api.get("admitted").asInt(), api.get("refused").asInt()))
        .containsExactly(5, 2);
    assertThat(metric(second, "sluice_redis_calls_seconds_count")).isPositive();
    assertThat(metric(second, "sluice_redis_memory_used_bytes")).isPositive();
  }

  @Test
  void aGatewayThatStartsLaterKnowsTheOverridesFromItsFirstRequest() {
    order("POST", "overrides/api?key=blocked", "{\"limits\": \"0/s\"}");
    try (TestGateway late = start(withJobs, cluster.settings(), KEYS, SECRET)) {
      assertThat(admitted(late, 1, "/api/x", USER, "blocked")).isZero();
    }
  }
}
