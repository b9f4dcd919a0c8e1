package dev.sluice.bench.scale;

import static dev.sluice.bench.scale.Deployment.joined;
import static dev.sluice.bench.scale.Deployment.numbered;
import static dev.sluice.bench.scale.Probe.Growth.FLAT;
import static dev.sluice.bench.scale.Probe.Growth.LINEAR;

import dev.sluice.bench.scale.Probe.Growth;
import dev.sluice.bench.scale.Probe.Operation;
import dev.sluice.bench.scale.Probe.Via;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Requests to the main port, in both modes. The routes are {@link Deployment}'s. */
final class RequestProbes {
  private static final String CACHE_STATUS = "Cache-Status";
  private static final String IDEMPOTENCY_KEY = "Idempotency-Key";

  private RequestProbes() {}

  static List<Probe> all() {
    return Stream.of(
            limits(Via.FILTER, at -> at.proxy),
            bodies(),
            stored(),
            permits(),
            limits(Via.DECIDE, at -> at.decider))
        .flatMap(List::stream)
        .toList();
  }

  private static List<Probe> limits(Via via, Function<Deployment, Client> client) {
    BiFunction<Deployment, String, Operation> admitted =
        (at, path) -> () -> client.apply(at).get(path).expectHeader("RateLimit", "r=");
    return List.of(
        new Probe(
            via,
            "RateLimit",
            Deployment.ROUTES,
            "routes",
            FLAT,
            (at, n) -> admitted.apply(at, "/route-" + n)),
        new Probe(
            via,
            "RateLimit",
            Deployment.LIMITS,
            "limits",
            LINEAR,
            (at, n) -> admitted.apply(at, "/limits")),
        new Probe(
            via,
            "RateLimit",
            Deployment.CONDITIONS,
            "conditions",
            LINEAR,
            (at, n) -> admitted.apply(at, "/when/" + n)),
        new Probe(
            via,
            "RateLimit",
            Deployment.EXEMPTIONS,
            "exemptions",
            FLAT,
            (at, n) -> admitted.apply(at, "/exempt")),
        new Probe(
            via,
            "RateLimit",
            10,
            "headers",
            LINEAR,
            (at, n) -> {
              String[] headers = headers(n).toArray(String[]::new);
              return () ->
                  client.apply(at).get("/route-1", headers).expectHeader("RateLimit", "r=");
            }));
  }

  private static List<Probe> bodies() {
    return List.of(
        filter(
            "body: key",
            10,
            "KB",
            LINEAR,
            (at, n) -> {
              String body = json(n);
              return () -> at.proxy.post("/body", body).expectText("ok");
            }),
        filter("LLM prompt", 40, "KB", LINEAR, (at, n) -> chat(at, n, 1)),
        filter("LLM stream", 200, "events", LINEAR, (at, n) -> chat(at, 1, n)),
        filter(
            "Idempotency, first request",
            10,
            "KB",
            LINEAR,
            (at, n) -> {
              String body = json(n);
              return () -> once(at, unique(), body, n).expectText("ok");
            }),
        filter(
            "Idempotency, replay",
            10,
            "KB",
            LINEAR,
            (at, n) -> {
              String body = json(n);
              once(at, "replayed", body, n).expectText("ok");
              return () ->
                  once(at, "replayed", body, n).expectHeader("Idempotent-Replayed", "true");
            }),
        filter(
            "SharedCache, miss",
            10,
            "KB",
            LINEAR,
            (at, n) ->
                () ->
                    at.proxy
                        .get("/cache/" + unique(), Origin.KILOBYTES, n.toString())
                        .expectHeader(CACHE_STATUS, "fwd")),
        filter(
            "SharedCache, hit",
            10,
            "KB",
            LINEAR,
            (at, n) -> hit(at, "/cache/large", Origin.KILOBYTES, n.toString())),
        filter(
            "SharedCache, hit",
            2,
            "Vary headers",
            LINEAR,
            (at, n) ->
                hit(
                    at,
                    "/cache/varied",
                    Stream.concat(
                            headers(n), Stream.of(Origin.VARY, joined(n, i -> "X-Header-" + i)))
                        .toArray(String[]::new))),
        filter(
            "Defer, accept",
            10,
            "KB",
            LINEAR,
            (at, n) -> {
              String body = json(n);
              return () -> at.proxy.post("/later-2", body).expect(202);
            }),
        filter(
            "Defer, accept and deliver",
            10,
            "KB",
            LINEAR,
            (at, n) -> {
              String body = json(n);
              return () -> deliver(at, "/now", body);
            }));
  }

  private static List<Probe> stored() {
    return List.of(
        filter(
            "SharedCache, hit",
            20,
            "variants",
            FLAT,
            (at, n) -> {
              fillVariants(at, "/cache/variants", n);
              return () ->
                  variant(at, "/cache/variants", ThreadLocalRandom.current().nextInt(n) + 1)
                      .expectHeader(CACHE_STATUS, "hit");
            }),
        filter(
            "SharedCache, invalidate and fill",
            StoredData.CACHE_ENTRIES,
            "entries",
            FLAT,
            (at, n) ->
                () -> {
                  at.proxy.post("/cache/1", "{}").expect(200);
                  at.proxy.get("/cache/1").expectHeader(CACHE_STATUS, "fwd");
                }),
        filter(
            "Defer, accept and deliver",
            StoredData.JOBS,
            "waiting jobs",
            FLAT,
            (at, n) -> () -> deliver(at, "/later-1", "{}")),
        filter(
            "issue and redeem a code",
            StoredData.CODES,
            "open codes",
            FLAT,
            (at, n) ->
                () -> {
                  String to = unique();
                  String code =
                      at.proxy.post("/issue", "{\"to\": \"%s\"}".formatted(to)).expect(200);
                  at.proxy
                      .post("/redeem", "{\"to\": \"%s\", \"code\": \"%s\"}".formatted(to, code))
                      .expect(200);
                }));
  }

  private static List<Probe> permits() {
    return List.of(
        filter(
            "Lock",
            50,
            "held locks",
            FLAT,
            (at, n) -> {
              at.hold(n, i -> "/lock?key=held-" + i);
              return () -> at.proxy.get("/lock?key=free").expectText("ok");
            }),
        filter(
            "Lock",
            10,
            "keys",
            LINEAR,
            (at, n) -> {
              String body = "{\"keys\": [%s]}".formatted(joined(n, Integer::toString));
              return () -> at.proxy.post("/locks", body).expectText("ok");
            }),
        filter(
            "Lock, serve all", 20, "waiters", LINEAR, (at, n) -> together(at, "/lock?key=one", n)),
        filter(
            "ConcurrencyLimit",
            50,
            "holders",
            FLAT,
            (at, n) -> {
              at.hold(n, i -> "/slots");
              return () -> at.proxy.get("/slots").expectText("ok");
            }),
        filter(
            "ConcurrencyLimit, serve all",
            20,
            "waiters",
            LINEAR,
            (at, n) -> together(at, "/slot", n)));
  }

  private static Probe filter(
      String operation,
      int usualSize,
      String unit,
      Growth growth,
      BiFunction<Deployment, Integer, Operation> setUp) {
    return new Probe(Via.FILTER, operation, usualSize, unit, growth, setUp);
  }

  private static Operation chat(Deployment at, int kilobytes, int events) {
    String message =
        "{\"role\": \"user\", \"content\": \"%s\"}".formatted("Sum this up, please. ".repeat(47));
    String body =
        "{\"model\": \"m\", \"stream\": true, \"messages\": [%s]}"
            .formatted(joined(kilobytes, n -> message));
    return () ->
        at.proxy
            .post("/llm/v1/chat/completions", body, Origin.EVENTS, String.valueOf(events))
            .expectText("[DONE]");
  }

  private static Client.Call once(Deployment at, String key, String body, int kilobytes) {
    return at.proxy.post(
        "/once", body, IDEMPOTENCY_KEY, key, Origin.KILOBYTES, String.valueOf(kilobytes));
  }

  private static Operation hit(Deployment at, String path, String... headers) {
    at.proxy.get(path, headers).expect(200);
    return () -> at.proxy.get(path, headers).expectHeader(CACHE_STATUS, "hit");
  }

  private static void fillVariants(Deployment at, String path, int count) {
    numbered(count, n -> variant(at, path, n)).forEach(call -> call.expect(200));
  }

  private static Client.Call variant(Deployment at, String path, int number) {
    return at.proxy.get(path, Origin.VARY, "X-Variant", "X-Variant", String.valueOf(number));
  }

  private static void deliver(Deployment at, String path, String body) {
    at.proxy.post(path, body, "Deliver-After", "0", Origin.COUNTED, "true").expect(202);
    at.origin.awaitArrivals(1);
  }

  private static Operation together(Deployment at, String path, int count) {
    return () ->
        numbered(count, n -> at.proxy.get(path)).toList().forEach(call -> call.expectText("ok"));
  }

  private static Stream<String> headers(int count) {
    return numbered(count, n -> List.of("X-Header-" + n, "a value of the usual length"))
        .flatMap(List::stream);
  }

  /** An order whose last member is the key. */
  private static String json(int kilobytes) {
    return "{\"items\": [%s], \"user\": \"ann\"}"
        .formatted(
            joined(32 * kilobytes, n -> "{\"sku\": \"item-%04d\", \"qty\": 1}".formatted(n)));
  }

  private static String unique() {
    return UUID.randomUUID().toString();
  }
}
