package dev.sluice.gateway;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.config.SettingsCheck;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.ApiKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.cloud.client.discovery.simple.SimpleDiscoveryProperties;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.FileSystemResource;

/** Routes and API keys are bound entry by entry, with the result that Boot alone would give. */
class ConfigFilesTest {
  private static final String ROUTES = GatewayProperties.PREFIX + ".routes";

  @TempDir private Path folder;
  private final Map<String, Object> variables = new HashMap<>();

  private ConfigurableEnvironment withoutFiles() {
    ConfigurableEnvironment environment = new AbstractEnvironment() {};
    environment
        .getPropertySources()
        .addLast(new SystemEnvironmentPropertySource("systemEnvironment", variables));
    environment
        .getPropertySources()
        .addLast(
            new MapPropertySource(
                "arguments", Map.of("spring.config.location", folder.toUri().toString())));
    return environment;
  }

  private ConfigFiles read(String yaml) throws IOException {
    Files.writeString(folder.resolve("application.yml"), yaml);
    return ConfigFiles.read(withoutFiles());
  }

  private Binder bootAlone() throws IOException {
    ConfigurableEnvironment environment = withoutFiles();
    new YamlPropertySourceLoader()
        .load("file", new FileSystemResource(folder.resolve("application.yml")))
        .forEach(environment.getPropertySources()::addLast);
    ConfigurationPropertySources.attach(environment);
    return Binder.get(environment);
  }

  private static List<ApiKey> keysIn(ConfigFiles files) {
    return files.bind("sluice", SluiceProperties.class).apiKeys();
  }

  private static List<RouteDefinition> routesIn(ConfigFiles files) {
    return files.bind(GatewayProperties.PREFIX, GatewayProperties.class).getRoutes();
  }

  private static String keys(int count) {
    return IntStream.range(0, count)
        .mapToObj("  - {user: u%d, sha256: a}\n"::formatted)
        .collect(joining("", "sluice.api-keys:\n", ""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sluice.api-keys: [{user: ann, plan: pro, sha256: a}, {user: bob}]",
        "sluice.api-keys: [{user: 7, plan: no, sha256: 1e5}, {user: 'a\\b', plan: }, {}]",
        "sluice.api-keys: [{user: ann, claims: {Org_Id: 7, paid: true, a-b: '', 9x: 1.5}}]",
        "sluice.api-keys: [{user: ann, claims: {roles: [a, b], org: {id: 7}, 'a b': c, _d: e}}]",
        "sluice: {apiKeys: [{User: ann, sha-256: a}, {user: '${WHO}', plan: '${NO_SUCH:free}'}]}",
        "sluice.apiKeys: [{User: ann}, {user: 'of ${sluice.api-keys[0].user}'}]",
        "sluice.api-keys: [&first {user: ann, plan: pro}, {<<: *first, user: bob}]",
        "sluice.api-keys[1].user: bob\nsluice.api-keys[0].user: ann",
        "sluice.api-keys[0].user: ann\nsluice.apiKeys[1].user: bob",
        "sluice.api-keys[0].user: ann\nsluice.api-keys.0.plan: pro"
      })
  void keysAreThoseOfBoot(String yaml) throws IOException {
    variables.put("WHO", "eve");
    assertThat(keysIn(read(yaml)))
        .isNotEmpty()
        .isEqualTo(bootAlone().bindOrCreate("sluice", SluiceProperties.class).apiKeys());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{id: 7, uri: 'http://${HOST:orders}:8080/a', predicates: [Path=/a/**, 'Header=A, b']}",
        "{id: a, uri: 'lb://shop_api', order: -3, filters: [Lock, 'SetStatus=204']}",
        "{filters: [{name: A, args: {b: [1/s, 2], When: [{c_d: no}], e: '', f: 1.50}}, B]}",
        "{filters: [{args: {z: 1, a: 2}, name: A}], predicates: [{name: B, args: {c: d}}]}",
        "{filters: [{name: A, args: {'b c': 1, _d: 2, '[e.f]': 3}}]}",
        "{filters: [{name: A, args: {}}], predicates: 'Path=/a'}",
        "{Id: a, uri: ' http://a/b c%20d ', order: '0x10', enabled: false}",
        "{id: a, metadata: {response-timeout: 200, cors: {allowedOrigins: [a, b]}}}",
        "'short=http://b,Path=/b'"
      })
  void routesAreThoseOfBoot(String route) throws IOException {
    assertThat(routesIn(read(ROUTES + ": [" + route + "]")))
        .hasSize(1)
        .isEqualTo(
            bootAlone().bindOrCreate(GatewayProperties.PREFIX, GatewayProperties.class).getRoutes())
        .hasToString(
            bootAlone().bind(ROUTES, Bindable.listOf(RouteDefinition.class)).get().toString());
  }

  @Test
  void servicesOfTwoFilesAreMerged() throws IOException {
    Files.writeString(
        folder.resolve("application.properties"),
        ServiceRegistry.INSTANCES + ".b[0].uri=http://b3:80");
    ConfigFiles files =
        read(
            ServiceRegistry.INSTANCES
                + ": {Shop-A: [{uri: 'http://a1:80'}, {uri: 'http://a2:80'}], b: [{uri:"
                + " 'http://b1:80'}], '[c.d]': [{uri: 'http://c1:80'}]}");
    Map<String, List<String>> hosts = new HashMap<>();
    files
        .bind("spring.cloud.discovery.client.simple", SimpleDiscoveryProperties.class)
        .getInstances()
        .forEach(
            (name, instances) ->
                hosts.put(name, instances.stream().map(one -> one.getHost()).toList()));
    assertThat(hosts)
        .isEqualTo(Map.of("Shop-A", List.of("a1", "a2"), "b", List.of("b3"), "c.d", List.of("c1")));
  }

  @Test
  void bootSeesALongListAsOneName() throws IOException {
    ConfigFiles files = read(keys(120));
    assertThat(ConfigFiles.writtenIn(files.environment())).containsOnlyKeys("sluice.api-keys");
    assertThat(keysIn(files)).hasSize(120).last().extracting(ApiKey::user).isEqualTo("u119");
  }

  @Test
  void aListComesWholeFromTheSourceThatWins() throws IOException {
    String yaml = keys(3) + "---\nspring.config.activate.on-profile: small\n" + keys(2);
    assertThat(keysIn(read(yaml))).hasSize(3);
    variables.put("SPRING_PROFILES_ACTIVE", "small");
    assertThat(keysIn(read(yaml))).hasSize(2);
    Files.writeString(folder.resolve("application.properties"), "sluice.api-keys[0].user=ann");
    assertThat(keysIn(read(yaml))).extracting(ApiKey::user).containsExactly("ann");
    variables.put("SLUICE_APIKEYS_0_USER", "eve");
    assertThat(keysIn(read(yaml))).extracting(ApiKey::user).containsExactly("eve");
  }

  @Test
  void aBadValueIsReportedWithItsFileAndLine() throws IOException {
    ConfigFiles files = read(ROUTES + ":\n  - id: a\n  - id: b\n    order: soon\n");
    assertThatThrownBy(() -> routesIn(files))
        .isInstanceOfSatisfying(
            BindException.class,
            failure -> {
              assertThat(failure.getName()).hasToString(ROUTES + "[1].order");
              assertThat(failure.getProperty().getOrigin())
                  .asString()
                  .contains("application.yml")
                  .endsWith("4:12");
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[0].id: a\n" + ROUTES + "[2].id: c",
        ": [{id: a}, {idd: b}, {id: c}]",
        "[0].filters[1]: A"
      })
  void noRouteIsDroppedInSilence(String rest) throws IOException {
    ConfigFiles files = read(ROUTES + rest);
    assertThatThrownBy(() -> routesIn(files)).rootCause().hasMessageContaining("left unbound");
  }

  @Test
  void theLastEntryOfALongListIsCheckedToo() throws IOException {
    ConfigFiles misspelt = read(keys(120) + "  - {user: z, plna: pro}");
    assertThatThrownBy(() -> SettingsCheck.check(misspelt.environment(), setting -> true))
        .hasMessageContaining("Did you mean 'sluice.api-keys.plan'?");
    ConfigFiles unresolved = read(keys(120) + "  - {user: '${NO_SUCH}'}");
    assertThatThrownBy(() -> SettingsCheck.check(unresolved.environment(), setting -> true))
        .hasMessageContaining("sluice.api-keys[120].user: ${NO_SUCH} has no value");
  }

  @Test
  void aPlaceholderThatIsOverriddenNeedsNoValue() throws IOException {
    variables.put("SLUICE_SECRET", "given");
    ConfigFiles files = read("sluice.secret: ${NO_SUCH}\nsluice.admin.token: ${NO_TOKEN}");
    assertThatThrownBy(() -> SettingsCheck.check(files.environment(), setting -> true))
        .hasMessageContaining("NO_TOKEN")
        .hasMessageNotContaining("NO_SUCH");
  }

  @Test
  void aChangeInsideAListIsNoticed() throws IOException {
    ConfigurableEnvironment before = read(keys(3)).environment();
    assertThat(read(keys(3)).agreeWith(before)).isTrue();
    assertThat(read(keys(3).replace("u1", "v1")).agreeWith(before)).isFalse();
  }
}
