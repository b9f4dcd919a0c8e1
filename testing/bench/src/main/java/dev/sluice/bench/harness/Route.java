package dev.sluice.bench.harness;

import dev.sluice.bench.tools.Traffic;
import java.time.Duration;

/**
 * A route from {@code /ID} to the upstream.
 *
 * @param contender whose filter it has, as the tables name it
 * @param filters the route's filters, in YAML's flow style
 * @param coolDown how long the filters go on calling Redis about a key after its last request
 */
public record Route(String id, String contender, String filters, Duration coolDown) {
  public static final Route NO_FILTER = new Route("plain", "no filter", "[]", Duration.ZERO);

  /** Unspent tokens go back within 30 s of a key's last request; the rest allows for timers. */
  public static final Duration LEASE_RETURN_DELAY = Duration.ofSeconds(31);

  /** Sluice's limiter. It denies on a store failure, as falling back would pass for speed. */
  public static Route sluice(String name, String limits) {
    return new Route(
        "sluice-" + name, "Sluice", rateLimitFilters(limits, true), LEASE_RETURN_DELAY);
  }

  /** Sluice's limiter without its local tier, so that Redis decides every request. */
  public static Route direct(String name, String limits) {
    return new Route(
        "sluice-" + name, "Sluice direct", rateLimitFilters(limits, false), Duration.ZERO);
  }

  public static String rateLimitFilters(String limits, boolean localTier) {
    return """
    [{name: RateLimit, args: {key: 'header:%s', limits: '%s', local-tier: %s, \
    on-store-failure: deny}}]\
    """
        .formatted(Traffic.USER_HEADER, limits, localTier);
  }

  /** Gateway's own limiter, with a bucket of {@code count} that refills in {@code period}. */
  public static Route stock(String name, long count, Duration period) {
    // It refills whole tokens a second, so a slower rate is written as a request that costs more
    // tokens.
    long cost = period.toSeconds();
    return new Route(
        "stock-" + name, "stock", stockFilters(count, count * cost, cost), Duration.ZERO);
  }

  public static String stockFilters(long tokensPerSecond, long burst, long cost) {
    return """
    [{name: RequestRateLimiter, args: {key-resolver: '#{@userHeader}', \
    redis-rate-limiter: {replenishRate: %s, burstCapacity: %s, requestedTokens: %s}}}]\
    """
        .formatted(tokensPerSecond, burst, cost);
  }

  /** Gateway's limiter on Bucket4j, with a bucket of {@code count} that refills in a second. */
  public static Route bucket4j(String name, long count) {
    String filters =
        """
        [{name: RequestRateLimiter, args: {key-resolver: '#{@userHeader}', \
        rate-limiter: '#{@bucket4j}', bucket4j-rate-limiter: {capacity: %s, refillPeriod: 1s}}}]\
        """
            .formatted(count);
    return new Route("bucket4j-" + name, "Bucket4j", filters, Duration.ZERO);
  }

  /** The same route, for a measurement that does not wait for the cool-down. */
  public Route withoutCoolDown() {
    return new Route(id, contender, filters, Duration.ZERO);
  }

  public String path() {
    return "/" + id;
  }
}
