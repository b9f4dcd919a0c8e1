package dev.sluice.bench.scale;

import static dev.sluice.bench.scale.Deployment.QUEUES;
import static dev.sluice.bench.scale.Deployment.ROUTES;
import static dev.sluice.bench.scale.Probe.Growth.FLAT;
import static dev.sluice.bench.scale.Probe.Growth.LINEAR;
import static dev.sluice.bench.scale.StoredData.CONSUMERS;
import static dev.sluice.bench.scale.StoredData.OVERRIDES;
import static dev.sluice.bench.scale.StoredData.REFUSED_KEYS;
import static org.awaitility.Awaitility.await;

import dev.sluice.bench.scale.Probe.Growth;
import dev.sluice.bench.scale.Probe.Operation;
import dev.sluice.bench.scale.Probe.Via;
import dev.sluice.bench.tools.InvalidRunException;
import java.time.Duration;
import java.util.List;

/** Requests to the management port, about {@link StoredData}. The console makes no others. */
final class AdminProbes {
  static final String API = "/actuator/sluice/";

  private AdminProbes() {}

  static List<Probe> all() {
    return List.of(
        new Probe(
            Via.ADMIN,
            "Prometheus scrape",
            ROUTES,
            "routes",
            LINEAR,
            (at, n) -> reading(at, "/actuator/prometheus", "route=\"route-" + n + "\"")),
        read("routes", ROUTES, "routes", LINEAR, "\"route-N\""),
        read("decisions", ROUTES, "routes", LINEAR, "\"route-N\""),
        read("history?minutes=1440", ROUTES, "routes", FLAT, "\"requests\""),
        read("history/routes?minutes=1440", ROUTES, "routes", FLAT, "\"route-"),
        read("limits/api?key=user-1", ROUTES, "routes", FLAT, "500/min"),
        read("activity/shut?key=1", ROUTES, "routes", FLAT, "\"seen\":true"),
        read("top?period=week", REFUSED_KEYS, "keys", FLAT, "\"requests\""),
        read("refusals?period=week", REFUSED_KEYS, "keys", FLAT, "\"shut\""),
        read("consumers", CONSUMERS, "consumers", FLAT, "\"user-1\""),
        read("usage?limit=50", CONSUMERS, "consumers", FLAT, "\"user-1\""),
        read("usage?user=user-1", CONSUMERS, "consumers", FLAT, "\"user-1\""),
        read("usage", CONSUMERS, "consumers", LINEAR, "\"user-N\""),
        read("overrides", OVERRIDES, "overrides", LINEAR, "\"user-N\""),
        new Probe(
            Via.ADMIN,
            "POST overrides/api",
            OVERRIDES,
            "overrides",
            FLAT,
            (at, n) -> () -> StoredData.setOverride(at, n)),
        read(
            "jobs?state=waiting&route=later-1", StoredData.JOBS, "waiting jobs", FLAT, "scheduled"),
        read("jobs?state=dead", QUEUES, "queues", LINEAR, "\"jobs\":[]"),
        new Probe(
            Via.ADMIN,
            "GET locks",
            50,
            "held locks",
            LINEAR,
            (at, n) -> {
              at.hold(n, i -> "/lock?key=listed-" + i);
              return reading(at, API + "locks", "\"token\"");
            }),
        new Probe(
            Via.ADMIN,
            "DELETE cache/purged",
            20,
            "entries",
            LINEAR,
            (at, n) -> {
              Operation purge = () -> at.management.delete(API + "cache/purged").expect(204);
              return purge.preparedBy(
                  () ->
                      StoredData.each(
                          n,
                          i -> at.proxy.get("/purged/" + i).expectHeader("Cache-Status", "fwd")));
            }));
  }

  /** In the text that the answer must have, N stands for the size. */
  private static Probe read(String path, int usualSize, String unit, Growth growth, String text) {
    return new Probe(
        Via.ADMIN,
        "GET " + path,
        usualSize,
        unit,
        growth,
        (at, n) -> reading(at, API + path, text.replace("N", n.toString())));
  }

  /** Usage and history are some seconds behind, so it first waits for a right answer. */
  private static Operation reading(Deployment at, String path, String text) {
    Operation read = () -> at.management.get(path).expectText(text);
    await()
        .pollDelay(Duration.ZERO)
        .ignoreException(InvalidRunException.class)
        .untilAsserted(read::run);
    return read;
  }
}
