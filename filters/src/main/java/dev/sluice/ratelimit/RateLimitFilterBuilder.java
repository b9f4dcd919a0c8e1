package dev.sluice.ratelimit;

import dev.sluice.core.OnStoreFailure;
import dev.sluice.internal.filter.FilterBuilder;
import dev.sluice.internal.settings.PlanNames;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Map;
import java.util.function.Function;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;

/**
 * Builds a RateLimit filter for a route that is written in Java. Each method sets the argument of
 * the same name, and {@link #build} checks them as it would check YAML.
 *
 * <pre>{@code
 * GatewayFilter limit =
 *     rateLimit.builder("orders", "100/min").key("header:X-Tenant").refund("5xx").build();
 * }</pre>
 */
public final class RateLimitFilterBuilder extends FilterBuilder<RateLimitFilterBuilder> {
  private int predicateCount;

  RateLimitFilterBuilder(String limits, Function<Map<String, String>, GatewayFilter> factory) {
    super(factory);
    set("limits", limits);
  }

  /** Counts by a key source, such as {@code ip} or {@code header:X-Tenant}. */
  public RateLimitFilterBuilder key(String source) {
    return set("key", source);
  }

  /** Gives one plan its limits; call it once for each plan. */
  public RateLimitFilterBuilder plan(String name, String limits) {
    return set("plans." + PlanNames.encode(name), limits);
  }

  /** Gives other spellings of a value, such as {@code Ann} or {@code 042}, the same count. */
  public RateLimitFilterBuilder ignoreCase(boolean ignore) {
    return set("ignore-case", ignore);
  }

  /** Reads the plan's name from a key source. */
  public RateLimitFilterBuilder planFrom(String source) {
    return set("plan", source);
  }

  public RateLimitFilterBuilder cost(long tokens) {
    return set("cost", tokens);
  }

  /** Reads the cost from a key source. */
  public RateLimitFilterBuilder costFrom(String source) {
    return set("cost", source);
  }

  /** Counts the tokens of calls to an LLM. */
  public RateLimitFilterBuilder costInLlmTokens() {
    return set("cost", LlmTokens.NAME);
  }

  /** The LLM tokens to reserve for an output with no cap. */
  public RateLimitFilterBuilder defaultOutput(long tokens) {
    return set("default-output", tokens);
  }

  /** Whether to set {@code stream_options.include_usage} on OpenAI's streams. */
  public RateLimitFilterBuilder requestUsage(boolean request) {
    return set("request-usage", request);
  }

  /** Corrects the cost to the number at a JSON pointer in the upstream's response. */
  public RateLimitFilterBuilder settleFromBody(String pointer) {
    return set("settle", "body:" + pointer);
  }

  /** Corrects the cost to the number in a header of the upstream's response. */
  public RateLimitFilterBuilder settleFromHeader(String header) {
    return set("settle", "header:" + header);
  }

  /** Makes statuses such as {@code 5xx} or {@code 404} cost nothing. */
  public RateLimitFilterBuilder refund(String... statuses) {
    return set("refund", String.join(",", statuses));
  }

  /** Leaves key values, and client addresses or CIDRs, uncounted. */
  public RateLimitFilterBuilder exempt(String... keysAndNetworks) {
    return set("exempt", String.join(",", keysAndNetworks));
  }

  /** Bans a key whose refusals reach a rate such as {@code 20/min}. */
  public RateLimitFilterBuilder ban(String refusals, Duration duration) {
    return set("ban", refusals + " for " + duration.toMillis() + "ms");
  }

  /** Acts only on requests for which all these predicates hold, such as {@code Method=POST,PUT}. */
  public RateLimitFilterBuilder when(String... predicates) {
    for (String predicate : predicates) {
      set("when." + predicateCount++, predicate);
    }
    return this;
  }

  /** Sets the argument {@code wait}: how long a request may wait for its tokens. */
  public RateLimitFilterBuilder maxWait(Duration wait) {
    return set("wait", wait);
  }

  /** Starts the policy names: {@code org} gives {@code org_per_min}. */
  public RateLimitFilterBuilder label(String label) {
    return set("label", label);
  }

  public RateLimitFilterBuilder shadow(boolean shadow) {
    return set("shadow", shadow);
  }

  public RateLimitFilterBuilder zone(ZoneId zone) {
    return set("zone", zone.getId());
  }

  /** Replaces the standard 429. */
  public RateLimitFilterBuilder rejection(HttpStatusCode status, MediaType type, String body) {
    return set("rejection.status", status.value())
        .set("rejection.content-type", type)
        .set("rejection.body", body);
  }

  public RateLimitFilterBuilder onStoreFailure(OnStoreFailure policy) {
    return set("on-store-failure", policy);
  }

  public RateLimitFilterBuilder localTier(boolean enabled) {
    return set("local-tier", enabled);
  }

  @Override
  protected RateLimitFilterBuilder self() {
    return this;
  }
}
