package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The base of tests that run the real service in this JVM, in front of a real upstream. */
@ExtendWith(EventLoopGuard.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ServiceTest {
  static final Map<String, String> MEMORY = Map.of("sluice.store", "memory");
  static final Map<String, String> DEFAULT_TIMEOUT = Map.of("sluice.redis.timeout", "250ms");

  @AutoClose final Upstream upstream = Upstream.start();

  @SafeVarargs
  static TestGateway start(Routes routes, Map<String, String>... settings) {
    return TestGateway.start(SluiceApplication.application(), routes.yaml(), settings);
  }

  static String limit(String limits, String... more) {
    return Routes.filter(
        "RateLimit",
        Stream.concat(Stream.of("limits: " + limits), Stream.of(more)).toArray(String[]::new));
  }

  static String perUser(String limits, String... more) {
    return limit(
        limits,
        Stream.concat(Stream.of("key: header:X-User"), Stream.of(more)).toArray(String[]::new));
  }

  /** How many of so many requests in a row get 200. The others must get 429. */
  static int admitted(TestGateway gateway, int requests, String path, String... headers) {
    Map<Integer, Integer> tally =
        Crowd.tally(Crowd.run(requests, 1, i -> gateway.http().get(path, headers)));
    assertThat(tally.keySet()).isSubsetOf(200, 429);
    return tally.getOrDefault(200, 0);
  }

  static JsonNode json(Http.Reply reply) {
    return JsonMapper.shared().readTree(reply.bytes());
  }

  static void assertProblem(Http.Reply reply, int status) {
    assertThat(reply.status()).as(reply.text()).isEqualTo(status);
    assertThat(reply.header("Content-Type")).isEqualTo("application/problem+json");
    assertThat(reply.header("Cache-Control")).isEqualTo("no-store");
    assertThat(json(reply).propertyNames()).contains("type", "title", "status", "detail");
  }
}
