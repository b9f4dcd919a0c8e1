package dev.sluice.bench.harness;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** What a gateway under test is started with. */
public record GatewayConfig(
    List<Route> routes, String upstreamUrl, Map<String, ?> settings, int heapMb) {

  public GatewayConfig with(String setting, Object value) {
    Map<String, Object> more = new HashMap<>(settings);
    more.put(setting, value);
    return new GatewayConfig(routes, upstreamUrl, more, heapMb);
  }

  public GatewayConfig withRoutes(List<Route> more) {
    List<Route> all = Stream.concat(routes.stream(), more.stream()).distinct().toList();
    return new GatewayConfig(all, upstreamUrl, settings, heapMb);
  }

  public GatewayConfig withUpstream(String url) {
    return new GatewayConfig(routes, url, settings, heapMb);
  }

  public GatewayConfig withHeapMb(int size) {
    return new GatewayConfig(routes, upstreamUrl, settings, size);
  }

  public String yaml() {
    var yaml = new StringBuilder();
    settings.forEach((name, value) -> yaml.append(name).append(':').append(yamlOf(value)));
    yaml.append("spring.cloud.gateway.server.webflux.routes:\n");
    for (Route route : routes) {
      yaml.append(
          "  - {id: %s, uri: '%s', predicates: ['Path=%s/**'], filters: %s}\n"
              .formatted(route.id(), upstreamUrl, route.path(), route.filters()));
    }
    return yaml.toString();
  }

  /** JSON is YAML's flow style. A list has an item on each line, as people write it. */
  private static String yamlOf(Object value) {
    return value instanceof List<?> items
        ? items.stream().map(item -> "  -" + yamlOf(item)).collect(Collectors.joining("", "\n", ""))
        : " " + JsonMapper.shared().writeValueAsString(value) + "\n";
  }
}
