package dev.sluice.lock;

import dev.sluice.core.OnStoreFailure;
import dev.sluice.internal.filter.FilterBuilder;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/**
 * Builds a ConcurrencyLimit filter for a route that is written in Java.
 *
 * <pre>{@code
 * GatewayFilter filter = concurrencyLimit.builder("reports", 4).key("header:X-Tenant").build();
 * }</pre>
 */
public final class ConcurrencyLimitFilterBuilder
    extends FilterBuilder<ConcurrencyLimitFilterBuilder> {
  private int predicateCount;

  ConcurrencyLimitFilterBuilder(int max, Function<Map<String, String>, GatewayFilter> factory) {
    super(factory);
    set("max", max);
  }

  /** Sets the argument {@code wait}. */
  public ConcurrencyLimitFilterBuilder maxWait(Duration wait) {
    return set("wait", wait);
  }

  /** Acts only on requests for which all these predicates hold, such as {@code Method=POST,PUT}. */
  public ConcurrencyLimitFilterBuilder when(String... predicates) {
    for (String predicate : predicates) {
      set("when." + predicateCount++, predicate);
    }
    return this;
  }

  public ConcurrencyLimitFilterBuilder lease(Duration lease) {
    return set("lease", lease);
  }

  /** Counts by a key source, such as {@code ip} or {@code header:X-Tenant}. */
  public ConcurrencyLimitFilterBuilder key(String source) {
    return set("key", source);
  }

  public ConcurrencyLimitFilterBuilder onStoreFailure(OnStoreFailure policy) {
    return set("on-store-failure", policy);
  }

  @Override
  protected ConcurrencyLimitFilterBuilder self() {
    return this;
  }
}
