package dev.sluice.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.chaos.Event.RecordedUsage;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Http;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The customers of {@link Route#METERED}. A consumer's id is its number, the key of its calls. */
final class Consumers {
  static final int COUNT = 48;

  private final GatewayProcess gateway;
  private final YearMonth firstMonth = YearMonth.now(ZoneOffset.UTC);
  private final List<String> apiKeys;

  /** Creates them, each with an API key. */
  Consumers(GatewayProcess gateway) {
    this.gateway = gateway;
    this.apiKeys = IntStream.range(0, COUNT).mapToObj(this::create).toList();
  }

  String apiKeyOf(int consumer) {
    return apiKeys.get(consumer);
  }

  /** Their rows of usage. A run may span the end of a month. */
  List<RecordedUsage> readUsage() {
    long began = Clock.now();
    return Stream.of(firstMonth, YearMonth.now(ZoneOffset.UTC))
        .distinct()
        .flatMap(month -> admin("GET", "usage?period=" + month).required("usage").valueStream())
        .map(
            row ->
                new RecordedUsage(
                    Interval.since(began),
                    Long.parseLong(row.required("user").asString()),
                    row.required("requests").asLong(),
                    row.required("cost").asLong(),
                    row.required("refused").asLong()))
        .toList();
  }

  private String create(int consumer) {
    admin("POST", "consumers/" + consumer);
    return admin("POST", "consumers/" + consumer + "/keys").required("key").asString();
  }

  private JsonNode admin(String method, String path) {
    byte[] body = method.equals("POST") ? "{}".getBytes(UTF_8) : null;
    Http.Reply reply =
        gateway
            .management()
            .send(
                method, "/actuator/sluice/" + path, body, "Authorization", "Bearer " + Rig.SECRET);
    if (reply.status() != 200) {
      throw new IllegalStateException(method + " " + path + " failed: " + reply);
    }
    return JsonMapper.shared().readTree(reply.bytes());
  }
}
