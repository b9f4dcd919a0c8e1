package dev.sluice.bench.scale;

import dev.sluice.testkit.Crowd;
import java.util.function.IntConsumer;
import tools.jackson.databind.json.JsonMapper;

/** What a deployment's Redis holds before the first probe. Writing it also warms the JVMs up. */
final class StoredData {
  static final int CONSUMERS = 100;
  static final int REFUSED_KEYS = 100;
  static final int OVERRIDES = 100;
  static final int JOBS = 200;
  static final int CODES = 100;
  static final int CACHE_ENTRIES = 100;

  private static final int THREADS = 8;

  private StoredData() {}

  static void write(Deployment to) {
    Client proxy = to.proxy;
    each(to.sized(Deployment.ROUTES), n -> proxy.get("/route-" + n).expect(200));
    each(to.sized(Deployment.ROUTES), n -> to.decider.get("/route-" + n).expect(200));
    each(to.sized(CONSUMERS), n -> useConsumer(to, "user-" + n));
    each(to.sized(REFUSED_KEYS), n -> proxy.get("/shut?key=" + n).expect(429));
    each(to.sized(JOBS), n -> proxy.post("/later-1", "{}").expect(202));
    each(to.sized(CODES), n -> proxy.post("/issue", "{\"to\": " + n + "}").expect(200));
    each(to.sized(CACHE_ENTRIES), n -> proxy.get("/cache/" + n).expect(200));
    each(to.sized(OVERRIDES), n -> setOverride(to, n));
  }

  private static void useConsumer(Deployment to, String id) {
    String path = AdminProbes.API + "consumers/" + id;
    to.management.post(path, "{\"plan\": \"free\"}").expectText(id);
    String made = to.management.post(path + "/keys", "").expectText("sluice_");
    to.proxy
        .get("/api", "X-Api-Key", JsonMapper.shared().readTree(made).get("key").asString())
        .expect(200);
  }

  static void setOverride(Deployment to, int user) {
    to.management
        .post(AdminProbes.API + "overrides/api?key=user-" + user, "{\"limits\": \"500/min\"}")
        .expectText("500/min");
  }

  /** Runs the action for the numbers from 1 to {@code count}, a few at a time. */
  static void each(int count, IntConsumer action) {
    Crowd.run(
        count,
        THREADS,
        index -> {
          action.accept(index + 1);
          return index;
        });
  }
}
