package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Configuration as people type and save it: it works, or the message names the cause. */
@ExtendWith(OutputCaptureExtension.class)
class MistakesTest {
  private static final String GOOD = route("RateLimit=5/s");

  private static String route(String... filters) {
    return Routes.to("http://127.0.0.1:9").add("/orders/{id}", filters).yaml();
  }

  private static String check(byte[] file) {
    return ConfigurationCheck.run(
        SluiceApplication.application(),
        "--spring.config.location=" + TestGateway.save(file).toUri());
  }

  /** One start reports a mistake in each route, so these share a file. */
  static final Map<String, String> BAD_FILTERS =
      Map.ofEntries(
          Map.entry(
              ServiceTest.limit("5/s", "kye: ip"),
              "filter RateLimit: unknown argument 'kye'. Did you mean 'key'?"),
          Map.entry(Routes.filter("RateLimit", "limts: 5/s"), "Did you mean 'limits'?"),
          Map.entry("RateLimit", "the argument 'limits' is required"),
          Map.entry("RateLimit=1,000/day", "argument 'limits': '1,000/day' is ambiguous"),
          Map.entry("Ratelimt=5/s", "unknown filter 'Ratelimt'. Did you mean 'RateLimit'?"),
          Map.entry(
              ServiceTest.limit("5/s", "key: path:idd"),
              "unknown path variable 'idd'. Did you mean 'id'?"),
          Map.entry(ServiceTest.limit("5/s", "key: heder:X"), "Did you mean 'header'?"),
          Map.entry(ServiceTest.limit("5/s", "key: header"), "write 'header:NAME'"),
          Map.entry(ServiceTest.limit("5/s", "cost: llm_tokens"), "Did you mean 'llm-tokens'?"),
          Map.entry("RateLimit=60000 tokens/min", "{limits: 60000/min, cost: llm-tokens}"),
          Map.entry(ServiceTest.limit("5/s", "default-output: 5"), "needs 'cost: llm-tokens'"),
          Map.entry(
              ServiceTest.limit("5/s", "cost: llm-tokens", "settle: header:X"), "Drop 'settle'"),
          Map.entry(ServiceTest.limit("5/s", "settle: body:cost"), "'body:/pointer'"),
          Map.entry(ServiceTest.limit("5/s", "key: bean:nope"), "unknown KeyResolver bean 'nope'"),
          Map.entry(ServiceTest.limit("5/s", "key: [ip, user]"), "takes one value"),
          Map.entry(ServiceTest.limit("5/s", "key:"), "argument 'key': has no value"),
          Map.entry(ServiceTest.limit("5/s", "on-store-failure: alow"), "Did you mean 'allow'?"),
          Map.entry("RateLimit=5/min\n      - RateLimit=9/60s", "keeps the same count as '9/min'"),
          Map.entry("Lock", "the argument 'key' is required"),
          Map.entry(LockTest.lock("wait: 5"), "argument 'wait': '5' is not a number with a unit"),
          Map.entry(LockTest.lock("methods: POST, PTU"), "Did you mean 'PUT'?"),
          Map.entry(LockTest.lock("mode: redlock"), "needs servers in sluice.lock.redlock-nodes"),
          Map.entry("Lock=path:id\n      - Lock=path:id", "would wait for itself"),
          Map.entry("Lock=body:/a/*+body:/b/*", "Only Lock takes '*'"),
          Map.entry("Lock=body:id", "write 'body:/id'"),
          Map.entry(
              "Idempotency\n      - " + Routes.filter("Retry", "methods: GET, POST"),
              "the Retry after it would send a request twice"),
          Map.entry("SharedCache=5", "argument 'ttl': '5' is not a number with a unit"),
          Map.entry("Defer", "openssl rand -base64 32"),
          Map.entry("Defer\n      - StripPrefix=1", "must be the route's last filter"),
          Map.entry("Defer=31d", "'delay' is longer than 'max-delay'"),
          Map.entry("IssueCode=body:/phone", "the argument 'name' is required"),
          Map.entry(
              Routes.filter("RequireCode", "name: a", "to: ip", "code: query:c"),
              "it needs sluice.secret"),
          Map.entry("ConcurrencyLimit=0", "'0' is not a whole number from 1"),
          Map.entry("RateLimit=5/s\n      - Authenticate", "it reads 'user' before Authenticate"),
          Map.entry(
              ServiceTest.limit("5/s", "zone: Europe/Berln"),
              "unknown zone 'Europe/Berln'. Write one such as 'Europe/Berlin'"),
          Map.entry(
              ServiceTest.limit("5/s", "cost: -1"), "argument 'cost': '-1' is not a whole number"),
          Map.entry(ServiceTest.limit("5/s", "refund: 5x"), "'5x' is not a status"),
          Map.entry(ServiceTest.limit("5/s", "ban: 10min"), "REFUSALS/PERIOD for DURATION"),
          Map.entry(
              ServiceTest.limit("5/s", "exempt: 10.0.0.0/33"),
              "'33' is not a whole number from 0 to 32"),
          Map.entry(
              ServiceTest.limit("5/s", "plans: {pro: 5/eon}"), "argument 'plans.pro': '5/eon'"),
          Map.entry(
              ServiceTest.limit("5/s", "rejection: {stauts: 403}"),
              "Did you mean 'rejection.status'?"),
          Map.entry(ServiceTest.limit("5/s", "zone: +0530"), "such as '+05:30'"),
          Map.entry(ServiceTest.limit("5/s", "plans: {pro+: 5/eon}"), "argument 'plans.pro+'"),
          Map.entry(
              Routes.filter("CircuitBreaker", "fallbackUri: forward:/sorry"),
              "no route takes 'forward:/sorry'"),
          Map.entry("RequestRateLimiter", "would refuse every request"),
          Map.entry("RequestRateLimiter\n      - Authenticate", "List it after Authenticate"),
          Map.entry(
              Routes.filter("RequestRateLimiter", "key-resolver: '#{@byAddress}'"),
              "use RateLimit with a 'key'"),
          Map.entry(
              Routes.filter("RequestRateLimiter", "redis-rate-limiter.replenishRate: 0.5"),
              "argument 'redis-rate-limiter.replenish-rate'"),
          Map.entry("StripPrefix=one", "filter StripPrefix: argument 'parts'"),
          Map.entry(
              Routes.filter("RequestRateLimiter", "redis-rate-limiter.burstCapcity: 5"),
              "Did you mean 'burst-capacity'?"));

  @Test
  void theServiceCannotBeSwitchedOff() {
    assertThatThrownBy(() -> check((GOOD + "sluice.enabled: false\n").getBytes(UTF_8)))
        .hasMessageContaining("uses Sluice as a library");
  }

  @Test
  void namesTheRouteAndTheCauseOfEachBadFilter(CapturedOutput log) {
    List<String> filters = List.copyOf(BAD_FILTERS.keySet());
    Routes routes = Routes.to("http://127.0.0.1:9");
    filters.forEach(filter -> routes.add("/r" + filters.indexOf(filter) + "/{id}", filter));

    assertThatThrownBy(() -> check(routes.yaml().getBytes(UTF_8)))
        .isInstanceOf(RuntimeException.class);
    assertThat(log.getAll()).doesNotContain("\tat ");
    for (String filter : filters) {
      String place = "Route 'r" + filters.indexOf(filter) + "': ";
      assertThat(log.getAll().lines().filter(line -> line.startsWith(place)).distinct())
          .singleElement()
          .asString()
          .contains(BAD_FILTERS.get(filter));
    }
  }

  @Test
  void namesOnceAMistakeThatManyRoutesShare() {
    Routes routes = Routes.to("http://127.0.0.1:9").add("/own", "Lock");
    IntStream.range(0, 20).forEach(n -> routes.add("/r" + n, "RateLimit=5/eon"));
    assertThatThrownBy(() -> check(routes.yaml().getBytes(UTF_8)))
        .hasMessageContainingAll(
            "Route 'own': filter Lock", "Route 'r0' and 19 more: filter RateLimit")
        .hasMessageNotContaining("Route 'r1'");
  }

  @Test
  void namesEachUriThatLeadsNowhere() {
    Routes routes =
        Routes.to("htp://orders")
            .add("/a")
            .addTo("forward:/nowhere", "/b")
            .addTo("forward:/c/again", "/c/**")
            .addTo("lb://my_service", "/d")
            .addTo("http://orders:port", "/e")
            .addTo("forward:/quiet/", "/fine")
            .addTo("no://op", "/quiet");
    assertThatThrownBy(() -> check(routes.yaml().getBytes(UTF_8)))
        .hasMessageContainingAll(
            "Route 'a': uri: unknown scheme 'htp'. Did you mean 'http'?",
            "Route 'b': uri: no route takes 'forward:/nowhere'",
            "Route 'c': uri: no route takes",
            "Route 'd': uri: a service's name",
            "Route 'e': uri: it needs a valid host")
        .hasMessageNotContainingAny("Route 'fine'", "Route 'quiet'");
  }

  static Stream<Arguments> badFiles() {
    return Stream.of(
        arguments(
            GOOD.replace(".server.webflux", ""),
            "Move it to 'spring.cloud.gateway.server.webflux.routes'"),
        arguments(
            GOOD.replace(".routes:", ".route:"),
            "Nothing reads 'spring.cloud.gateway.server.webflux.route'"),
        arguments(
            GOOD.replace("filters:", "filter:"),
            "Route 'orders': unknown key 'filter'. Did you mean 'filters'?"),
        arguments(route("RateLimit: 5/s"), "write '- RateLimit=...'"),
        arguments(route("name: RateLimit\n        limits: 5/s"), "its arguments go under 'args'"),
        arguments(GOOD.replace("Path=", "Paht="), "Did you mean 'Path'?"),
        arguments(GOOD.replace("Path=/", "Path="), "Start it with a slash"),
        arguments(GOOD.replace("http://127.0.0.1", "orders"), "needs a scheme"),
        arguments(GOOD + GOOD.substring(GOOD.indexOf('\n')), "another route has the same id"),
        arguments(
            GOOD + "sluice.trusted-proxy: 10.0.0.0/8", "Did you mean 'sluice.trusted-proxies'?"),
        arguments(
            GOOD + "sluice.trusted-proxies: [lb.internal]", "'lb.internal' is not an address"),
        arguments(GOOD.replace("id: ", "id:\u00a0"), "A no-break space is near there"),
        arguments(GOOD + "sluice.redis.timeout: 250", "sluice.redis.timeout: needs a unit"),
        arguments(
            GOOD
                + "sluice.api-keys: [{user: a, sha256: "
                + "a".repeat(64)
                + "}, {user: b, plna: x, sha256: "
                + "b".repeat(64)
                + "}]",
            "sluice.api-keys[1].plna: unknown setting"),
        arguments(
            GOOD + "sluice.api-keys: [{user: a, claims: acme, sha256: " + "a".repeat(64) + "}]",
            "sluice.api-keys[0].claims: needs names with values"),
        arguments(
            GOOD + "    metadata: {team: shop, response-timout: 1s}",
            "unknown metadata 'response-timout'. Did you mean 'response-timeout'?"),
        arguments(
            GOOD + "    metadata: {cors: {allowedOrigin: a}}", "Did you mean 'allowedOrigins'?"),
        arguments(
            GOOD + "spring.cloud.gateway.server.webflux.default-filters: [SecureHeadrs]",
            "default-filters: unknown filter 'SecureHeadrs'"),
        arguments(GOOD + "sluice.warm-up: -1s", "sluice.warm-up: must be from 0"),
        arguments(GOOD + "sluice.redis.prefix: '{a}'", "sluice.redis.prefix: '{a}'"),
        arguments(
            GOOD + "sluice.lock.redlock-nodes: redis://a,redis://b,redis://a/1",
            "an odd number of different servers"),
        arguments(
            GOOD + "sluice.api-keys: [{user: ann, sha256: secret}]",
            "sluice.api-keys[0]: needs a 'user'"),
        arguments(route(ServiceTest.limit("5/s", "plans: {2: 9/s}")), "Put it in quotes"),
        arguments(
            GOOD + "sluice.admin.token: ${NO_SUCH_TOKEN}",
            "sluice.admin.token: ${NO_SUCH_TOKEN} has no value"),
        arguments(
            GOOD + "mine: ${NO_SUCH_WORD}\nspring.data.redis.password: a${mine}",
            "spring.data.redis.password: ${NO_SUCH_WORD} has no value"),
        arguments(
            route("RewritePath=/(?<rest>.*), /a", "AddRequestHeader=X-Key, ${rest}"),
            "filters[1]: ${rest} has no value"),
        arguments(
            GOOD + "spring.security.oauth2.resourceserver.jwt.jwk-set-uri: http://127.0.0.1:9/keys",
            "jwt.audiences is not set"),
        arguments("sluice.store: memory", "There are no routes"),
        arguments(
            GOOD + "spring.cloud.gateway.httpclient.connect-timeout: 900",
            "Move it to 'spring.cloud.gateway.server.webflux.httpclient'"),
        arguments(GOOD + "spring.redis.host: 127.0.0.1", "Move it to 'spring.data.redis'"),
        arguments(route(ServiceTest.limit("5/s", "plans: [{pro: 9/s}]")), "is a map, not a list"),
        arguments(
            GOOD.replace("http://127.0.0.1:9", "lb://orders"),
            "the service 'orders' has no instances"),
        arguments(
            GOOD + "spring.cloud.discovery.client.simple.instances.a: [{uri: 'a:80'}]",
            "each instance needs a uri"),
        arguments(
            GOOD + "    metadata: {response-timeout: soon}", "metadata response-timeout: 'soon'"),
        arguments(GOOD + "sluice.secret: short", "sluice.secret: must be 32 characters"),
        arguments(route("Defer") + "sluice.store: memory", "it needs Redis"),
        arguments(GOOD + "sluice.store: memroy", "memroy"),
        arguments(
            GOOD + "sluice.rate-limit.redis-url: counts:6379", "is not a URL such as redis://"),
        arguments(GOOD.replace("    uri", "\turi"), "line 3"));
  }

  @ParameterizedTest
  @MethodSource("badFiles")
  void namesTheCauseWithoutAStackTrace(String yaml, String cause, CapturedOutput log) {
    assertThatThrownBy(() -> check(yaml.getBytes(UTF_8))).isInstanceOf(RuntimeException.class);
    assertThat(log.getAll()).contains(cause).doesNotContain("\tat ");
  }

  @Test
  void namesAnEncodingThatItCannotRead(CapturedOutput log) {
    assertThatThrownBy(() -> check(("# café\n" + GOOD).getBytes(ISO_8859_1)))
        .isInstanceOf(RuntimeException.class);
    assertThat(log.getAll()).contains("Save it as UTF-8").doesNotContain("\tat ");
  }

  @Test
  void acceptsAnUntidyFileWithoutRedis() {
    String untidy =
        route(
                "RateLimit=5 /\u00a0Minute BURST 9",
                ServiceTest.limit("[1/s, 9/day]", "Key: IP", "localTier: no"),
                "RewritePath=/a/(?<rest>.*), /${rest}",
                Routes.filter("RewritePath", "regexp: /b/(?<tail>.*)", "replacement: /${tail}"),
                "AddRequestHeader=X-Zone, ${NO_SUCH_ZONE:home}",
                Routes.filter("Retry", "retries: 2", "backoff.firstBackoff: 10ms"))
            + "sluice:\n  redis:\n    # timeout: 1s\n";
    assertThat(check(("\ufeff" + untidy.replace("\n", "\r\n")).getBytes(UTF_8)))
        .endsWith("Routes: 1.");
  }
}
