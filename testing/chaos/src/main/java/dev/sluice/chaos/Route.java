package dev.sluice.chaos;

import static dev.sluice.chaos.Clock.SECOND;
import static dev.sluice.testkit.Routes.filter;

import dev.sluice.testkit.Routes;
import java.util.Locale;

/** The gateways' routes. A call goes to {@code /ID/KEY}, where the key is a number. */
public enum Route {
  TOKEN_BUCKET(rateLimit("token-bucket")),
  FIXED_WINDOW(rateLimit("fixed-window")),
  SLIDING_WINDOW(rateLimit("sliding-window")),
  LEAKY_BUCKET(rateLimit("burst " + Settings.QUEUE + " leaky-bucket")),
  LOCK(lock("single")),
  REDLOCK(lock("redlock")),
  SLOTS(filter("ConcurrencyLimit", "key: path:key", "max: " + Settings.SLOTS, lease())),
  PAY(filter("Idempotency", "required: true", lease())),
  CODE(filter("IssueCode", "name: login", "to: path:key", "ttl: 1h")),
  LOGIN(
      filter(
          "RequireCode", "name: login", "to: path:key", "code: header:" + RecordingUpstream.CODE)),
  JOB(filter("Defer", "attempts: 100", "backoff: 200ms", lease())),
  PAGE("SharedCache=" + Settings.TTL_MICROS / SECOND + "s"),
  /** For the {@link Consumers}, of whom some are refused. */
  METERED("Authenticate", filter("RateLimit", "limits: 9/2s", "cost: " + Settings.COST)),
  /** Only forwards, for clients that often hang up. */
  ECHO("PreserveHostHeader"),
  /** For the {@link ResourceProbe}. It needs no store. */
  PLAIN("PreserveHostHeader");

  /** What the routes are configured with, and the checks verify. */
  public static final class Settings {
    public static final long COUNT = 12;
    public static final long PERIOD_MICROS = 2 * SECOND;
    public static final long QUEUE = 3;
    public static final long COST = 3;
    public static final int SLOTS = 3;
    public static final long LEASE_MICROS = 3 * SECOND;
    public static final long TTL_MICROS = 5 * SECOND;

    private Settings() {}
  }

  @SuppressWarnings("ImmutableEnumChecker") // It is never changed.
  private final String[] filters;

  Route(String... filters) {
    this.filters = filters;
  }

  static Route withId(String id) {
    return valueOf(id.toUpperCase(Locale.ROOT));
  }

  public String id() {
    return name().toLowerCase(Locale.ROOT);
  }

  static String yaml(String upstream) {
    Routes routes = Routes.to(upstream);
    for (Route route : values()) {
      routes.add("/" + route.id() + "/{key}", route.filters);
    }
    return routes.yaml();
  }

  private static String rateLimit(String rest) {
    String limit = Settings.COUNT + "/" + Settings.PERIOD_MICROS / SECOND + "s " + rest;
    return filter("RateLimit", "key: path:key", "limits: " + limit);
  }

  private static String lock(String mode) {
    return filter("Lock", "key: path:key", "mode: " + mode, "wait: 1s", lease());
  }

  private static String lease() {
    return "lease: " + Settings.LEASE_MICROS / SECOND + "s";
  }
}
