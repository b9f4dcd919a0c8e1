package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.sluice.testkit.Http;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** An OpenAPI document, read strictly: an object may have only the members that it lists. */
final class OpenApiDocument {
  record Operation(String method, String path, List<JsonNode> parameters, JsonNode definition) {
    Stream<JsonNode> queryParameters() {
      return parameters.stream().filter(each -> each.get("in").asString().equals("query"));
    }

    boolean matches(String otherMethod, String uri) {
      return method.equals(otherMethod)
          && uri.matches(path.replaceAll("\\{\\w+}", "[^/?]+") + "(\\?.*)?");
    }

    @Override
    public String toString() {
      return method + " " + path;
    }
  }

  private final SchemaRegistry schemas =
      SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12);
  private final JsonNode root;
  final List<Operation> operations = new ArrayList<>();

  OpenApiDocument(String yaml) {
    root = JsonMapper.shared().valueToTree(new Yaml().<Object>load(yaml));
    root.at("/components/schemas")
        .forEach(schema -> ((ObjectNode) schema).put("additionalProperties", false));
    root.get("paths").forEachEntry(this::addOperations);
  }

  private void addOperations(String path, JsonNode item) {
    item.forEachEntry(
        (method, definition) -> {
          if (!method.equals("parameters")) {
            List<JsonNode> parameters =
                Stream.of(item, definition)
                    .flatMap(each -> each.path("parameters").valueStream())
                    .map(this::resolve)
                    .toList();
            operations.add(
                new Operation(
                    method.toUpperCase(Locale.ROOT), path.substring(1), parameters, definition));
          }
        });
  }

  Operation find(String method, String uri) {
    return operations.stream().filter(each -> each.matches(method, uri)).findFirst().orElseThrow();
  }

  JsonNode bodySchemaOf(Operation operation) {
    return resolve(operation.definition.at("/requestBody/content/application~1json/schema"));
  }

  void assertDescribes(Operation operation, Http.Reply reply) {
    String status = reply.status() < 400 ? String.valueOf(reply.status()) : "default";
    assertThat(operation.definition.get("responses").propertyNames())
        .as("%s", operation)
        .contains(status);
    JsonNode content = resolve(operation.definition.get("responses").get(status)).path("content");
    if (content.isMissingNode()) {
      assertThat(reply.bytes()).isEmpty();
      return;
    }
    String type = reply.header("Content-Type").split(";", 2)[0];
    assertThat(content.propertyNames()).as("%s", operation).contains(type);
    JsonNode body =
        type.endsWith("json") ? ServiceTest.json(reply) : StringNode.valueOf(reply.text());
    assertThat(errorsOf(content.get(type).get("schema"), body))
        .as("%s: %s", operation, body)
        .isEmpty();
  }

  List<?> errorsOf(JsonNode schema, JsonNode value) {
    ObjectNode whole = (ObjectNode) schema.deepCopy();
    whole.set("components", root.get("components"));
    return schemas
        .getSchema(whole)
        .validate(
            value,
            context -> context.executionConfig(config -> config.formatAssertionsEnabled(true)));
  }

  private JsonNode resolve(JsonNode node) {
    return node.has("$ref") ? root.requiredAt(node.get("$ref").asString().substring(1)) : node;
  }
}
