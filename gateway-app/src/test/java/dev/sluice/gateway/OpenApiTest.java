package dev.sluice.gateway;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.gateway.OpenApiDocument.Operation;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.testkit.FlakyLink;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.cloud.gateway.handler.RoutePredicateHandlerMapping;
import org.springframework.context.ApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Holds the OpenAPI document to the running service. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OpenApiTest extends ServiceTest {
  private final Routes routes =
      Routes.to(upstream)
          .add("/api/**", "Authenticate", limit("1/day", "plans.pro: 2/day"), "ConcurrencyLimit=4")
          .add("/order/{id}", Routes.filter("Lock", "key: path:id"))
          .add("/once", "Idempotency")
          .add("/news/**", "SharedCache=1h")
          .add("/hook/**", "Defer");

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final FlakyLink link = FlakyLink.to(redis.port());
  @AutoClose private final TestGateway gateway = start(routes, link.settings(), SECRET, ADMIN);

  private final OpenApiDocument document =
      new OpenApiDocument(admin(gateway, "GET", "openapi.yaml").text());
  private final Set<Operation> succeeded = new HashSet<>();

  /** Sends a request that must succeed, and holds its body and its answer to the document. */
  private Http.Reply call(String method, String uri, String... body) {
    Operation operation = document.find(method, uri);
    for (String json : body) {
      assertThat(
              document.errorsOf(
                  document.bodySchemaOf(operation), JsonMapper.shared().readTree(json)))
          .isEmpty();
    }
    Http.Reply reply = admin(gateway, method, uri, body);
    assertThat(reply.status()).as("%s %s: %s", method, uri, reply.text()).isIn(200, 204);
    document.assertDescribes(operation, reply);
    succeeded.add(operation);
    return reply;
  }

  /** An empty list would fit any schema, so it waits until the answer has this part. */
  private JsonNode get(String uri, String pointer) {
    return await()
        .until(
            () -> json(call("GET", uri)).at(pointer),
            part -> !part.isMissingNode() && !part.isNull());
  }

  @Test
  void hasTheServicesOperationsAndParameters() {
    ApplicationContext context =
        gateway.bean(RoutePredicateHandlerMapping.class).getApplicationContext();
    Stream<String> served =
        context.getBeanProvider(AdminResource.class).stream()
            .flatMap(resource -> resource.operations().keySet().stream())
            .map(signature -> List.of(signature.split("[?&]")))
            .map(
                words ->
                    signature(words.get(0).replaceAll("/[A-Z]+", "/{}"), words.stream().skip(1)));
    Stream<String> documented =
        document.operations.stream()
            .map(
                each ->
                    signature(
                        each.toString().replaceAll("\\{\\w+}", "{}"),
                        each.queryParameters().map(parameter -> parameter.get("name").asString())));
    assertThat(documented).containsExactlyInAnyOrderElementsOf(served.toList());
  }

  private static String signature(String target, Stream<String> parameters) {
    return parameters.sorted().collect(joining("&", target + "?", ""));
  }

  @Test
  void describesARealAnswerOfEveryOperation() {
    call(
        "POST",
        "consumers/ann",
        "{\"plan\": \"pro\", \"claims\": {\"org\": \"acme\"}, \"disabled\": false}");
    JsonNode key = json(call("POST", "consumers/ann/keys", "{\"ttl\": \"30d\"}"));
    assertThat(admitted(gateway, 3, "/api/x", "X-Api-Key", key.get("key").asString())).isEqualTo(2);
    operateOnLocksAndJobs();

    get("consumers", "/consumers/0/keys/0");
    get("consumers/ann", "/keys/0");
    get("top", "/consumers/0");
    get("refusals?period=week", "/refusals/0/lastRefusal");
    get("activity?user=ann", "/lastRefusal");
    get("activity/api?key=ann", "/lastRefusal");
    assertThat(get("limits/api?key=ann", "/planFrom").asString()).isEqualTo("consumer");
    get("usage?by=day", "/usage/0/days/0");
    document.assertDescribes(
        document.find("GET", "usage"),
        gateway
            .management()
            .get(
                "/actuator/sluice/usage",
                "Authorization",
                "Bearer " + TOKEN,
                "Accept",
                "text/csv"));
    get("history/routes", "/routes/0");
    get("history?minutes=3", "/minutes/2");
    get("routes", "/routes/0/filters/1/rateLimit");
    get("fleet", "/nodes/0");
    get("decisions", "/routes/0");
    call("GET", "openapi.yaml");

    call("POST", "overrides/api?key=ann", "{\"limits\": \"9/day\", \"ttl\": \"1h\"}");
    get("overrides", "/overrides/0");
    call("GET", "overrides/api?key=ann");
    call("DELETE", "overrides/api?key=ann");
    call("DELETE", "limits/api?key=ann");
    call("DELETE", "consumers/ann/keys/" + key.get("id").asString());
    call("DELETE", "consumers/ann");
    call("DELETE", "cache/news");
    assertThat(succeeded).containsExactlyInAnyOrderElementsOf(document.operations);
  }

  private void operateOnLocksAndJobs() {
    try (Http.Pending holder = hold(gateway, "/order/7?gate=released")) {
      call("DELETE", "locks/order?key=7&token=" + get("locks", "/locks/0/token"));
      upstream.open("released");
      holder.reply();
    }
    gateway.http().post("/once", "{}", "Idempotency-Key", "k");
    call("DELETE", "idempotency/once?key=k");

    String job = DeferTest.submit(gateway.http(), "/hook/a?status=400");
    String path = "jobs/" + get("jobs", "/jobs/0/id").asString();
    call("POST", path);
    DeferTest.awaitState(gateway.http(), job, "dead");
    call("DELETE", path);
    call("DELETE", "jobs?state=waiting&route=hook");
  }

  @Test
  void aMemberThatIsNotListedDoesNotValidate() {
    JsonNode schema =
        document
            .find("GET", "fleet")
            .definition()
            .at("/responses/200/content/application~1json/schema");
    JsonNode fleet = read(gateway, "fleet");
    ((ObjectNode) fleet.at("/nodes/0")).put("colour", "red");
    assertThat(document.errorsOf(schema, fleet)).singleElement().asString().contains("colour");
  }

  @Test
  void everyOperationNamesABadParameterOrMember() {
    call("POST", "consumers/api");
    for (Operation operation : document.operations) {
      String uri = operation.path().replaceAll("\\{\\w+}", "api");
      assertNamed("colour", operation, uri + "?colour=red", "");
      operation
          .queryParameters()
          .map(each -> each.get("name").asString())
          .filter(name -> !List.of("after", "prefix").contains(name)) // Paging may start empty.
          .forEach(name -> assertNamed(name, operation, uri + "?" + name + "=", ""));
      JsonNode body = document.bodySchemaOf(operation);
      if (!body.isMissingNode()) {
        String target = uri.startsWith("overrides") ? uri + "?key=x" : uri;
        assertNamed("colour", operation, target, "{\"colour\": 1}");
        for (String member : body.get("properties").propertyNames()) {
          ObjectNode wrong = JsonMapper.shared().createObjectNode();
          body.path("required").forEach(required -> wrong.put(required.asString(), "5/s"));
          assertNamed(member, operation, target, wrong.put(member, 1.5).toString());
          assertNamed(
              member, operation, target, "{\"%s\": null, \"%s\": null}".formatted(member, member));
        }
      }
    }
    Map.of(
            "top?period=",
            "period",
            "usage?period=",
            "period",
            "history?minutes=",
            "minutes",
            "jobs?state=",
            "state",
            "consumers?limit=",
            "limit")
        .forEach((uri, name) -> assertNamed(name, document.find("GET", uri), uri + "eon", ""));
    call("DELETE", "consumers/api");
  }

  private void assertNamed(String name, Operation operation, String uri, String body) {
    Http.Reply reply = admin(gateway, operation.method(), uri, body);
    assertThat(reply.status())
        .as("%s %s %s: %s", operation.method(), uri, body, reply.text())
        .isEqualTo(400);
    assertThat(json(reply).get("detail").asString()).contains(name);
    document.assertDescribes(operation, reply);
  }

  @Test
  @Order(Integer.MAX_VALUE) // It ends Redis.
  void saysWhenAWriteMayHoldAndWhenTheFleetIsOutOfDate() {
    link.cutAtReplyTo("77/day");
    Http.Reply unconfirmed =
        admin(gateway, "POST", "overrides/api?key=bob", "{\"limits\": \"77/day\"}");
    assertProblem(unconfirmed, 504);
    assertThat(json(unconfirmed).get("type").asString()).isEqualTo("urn:sluice:outcome-unknown");
    await().until(() -> admin(gateway, "GET", "overrides/api?key=bob").text().contains("77/day"));

    await().until(() -> !read(gateway, "fleet").get("stale").asBoolean());
    redis.kill();
    await().until(() -> json(call("GET", "fleet")).get("stale").asBoolean());
    assertProblem(admin(gateway, "POST", "overrides/api?key=bob", "{\"limits\": \"1/day\"}"), 503);
  }
}
