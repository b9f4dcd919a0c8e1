package dev.sluice.bench.scale;

import static java.util.stream.Collectors.joining;

import dev.sluice.bench.harness.Gateway;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.Route;
import dev.sluice.bench.tools.RedisStats;
import dev.sluice.bench.tools.Workspace;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A Redis, an upstream, a proxying gateway and a deciding one. Every size in their configuration is
 * the usual one times {@code factor}.
 */
final class Deployment {
  static final int ROUTES = 100;
  static final int LIMITS = 2;
  static final int CONDITIONS = 2;
  static final int EXEMPTIONS = 100;
  static final int QUEUES = 5;

  private static final String OPEN = "1000000/s";

  final Origin origin;
  final Client proxy;
  final Client decider;
  final Client management;
  final Map<String, String> redisSettings;

  private final int factor;
  private final List<Runnable> cleanUps = new ArrayList<>();

  Deployment(Workspace workspace, int factor) throws IOException, InterruptedException {
    this.factor = factor;
    origin = new Origin(workspace);
    redisSettings = RedisStats.start(workspace).server().settings();
    String secret = UUID.randomUUID().toString();
    var limiting =
        new GatewayConfig(limitingRoutes(), origin.url(), redisSettings, Gateway.HEAP_MB);
    GatewayConfig proxying =
        limiting
            .withRoutes(proxyingRoutes())
            .with("sluice.secret", secret)
            .with("sluice.admin.token", secret);
    GatewayConfig deciding =
        limiting.with("sluice.mode", "decide").with("sluice.redis.prefix", "decider");
    Gateway gateway = Gateway.startFirstTier(workspace, "proxy-" + factor, proxying);
    proxy = new Client(gateway.port(), List.of());
    management = new Client(gateway.managementPort(), List.of("Authorization", "Bearer " + secret));
    decider =
        new Client(
            Gateway.startFirstTier(workspace, "decider-" + factor, deciding).port(), List.of());
  }

  int sized(int usualSize) {
    return usualSize * factor;
  }

  /** The routes that both modes can serve. */
  private List<Route> limitingRoutes() {
    String limits = joined(sized(LIMITS), Deployment::openLimit);
    String conditional =
        joined(
            sized(CONDITIONS),
            n ->
                "{name: RateLimit, args: {name: when-%d, limits: %s, when: 'Path=/when/%d/**'}}"
                    .formatted(n, OPEN, n));
    String exempt =
        joined(sized(EXEMPTIONS) / 2, n -> "user-%d, 10.%d.%d.0/24".formatted(n, n / 256, n % 256));
    return Stream.concat(
            numbered(sized(ROUTES), n -> route("route-" + n, "RateLimit=" + OPEN)),
            Stream.of(
                route("limits", "'RateLimit=%s'".formatted(limits)),
                route("when", conditional),
                route(
                    "exempt",
                    "{name: RateLimit, args: {limits: %s, exempt: '%s'}}".formatted(OPEN, exempt))))
        .toList();
  }

  private List<Route> proxyingRoutes() {
    return Stream.concat(
            numbered(sized(QUEUES), n -> route("later-" + n, "{name: Defer, args: {delay: 1h}}")),
            Stream.of(
                route("now", "Defer"),
                route("once", "Idempotency"),
                route("cache", "SharedCache=1h"),
                route("purged", "SharedCache=1h"),
                route("issue", "{name: IssueCode, args: {name: login, to: 'body:/to'}}"),
                route(
                    "redeem",
                    "{name: RequireCode, args: {name: login, to: 'body:/to', code: 'body:/code'}}"),
                route("lock", "{name: Lock, args: {key: 'query:key'}}"),
                route("locks", "'Lock=body:/keys/*'"),
                route("slot", "{name: ConcurrencyLimit, args: {max: 1, key: route, wait: 5s}}"),
                route("slots", "{name: ConcurrencyLimit, args: {max: 10000, key: route}}"),
                route(
                    "body",
                    "{name: RateLimit, args: {limits: %s, key: 'body:/user'}}".formatted(OPEN)),
                route(
                    "llm", "{name: RateLimit, args: {limits: 100000000000/day, cost: llm-tokens}}"),
                route(
                    "shut",
                    "{name: RateLimit, args: {limits: 0/s, key: 'query:key', show-key: true}}"),
                route("api", "Authenticate, RateLimit=" + OPEN)))
        .toList();
  }

  /** A limit that is never reached, with a period of its own for each number. */
  static String openLimit(int number) {
    return "100000000/%dmin".formatted(number);
  }

  private static Route route(String id, String filters) {
    return new Route(id, "Sluice", "[" + filters + "]", Duration.ZERO);
  }

  /** The items with the numbers from 1 to {@code count}. */
  static <T> Stream<T> numbered(int count, IntFunction<T> item) {
    return IntStream.rangeClosed(1, count).mapToObj(item);
  }

  static String joined(int count, IntFunction<String> item) {
    return numbered(count, item).collect(joining(", "));
  }

  /** Keeps requests at the upstream until the probe ends. */
  void hold(int count, IntFunction<String> path) {
    List<Client.Call> held =
        numbered(count, n -> proxy.get(path.apply(n), Origin.HELD, "true")).toList();
    origin.awaitArrivals(count);
    afterProbe(
        () -> {
          origin.release();
          held.forEach(call -> call.expect(200));
        });
  }

  void afterProbe(Runnable cleanUp) {
    cleanUps.add(cleanUp);
  }

  void endProbe() {
    cleanUps.forEach(Runnable::run);
    cleanUps.clear();
  }
}
