package dev.sluice.ratelimit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.KeySources;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * The options {@code limits}, {@code plan} and {@code plans}: a limiter for each plan, and one for
 * everybody else. They share their counts.
 */
record Plans(
    RateLimiter defaultLimiter, KeySource source, NavigableMap<String, RateLimiter> byName) {

  /** The limits that apply to a request. The name is null for the default limits. */
  record Plan(@Nullable String name, RateLimiter limiter) {}

  /** {@code limiterFor} makes a limiter from limits as they were written. */
  static Plans read(
      Arguments arguments, KeySources keys, Function<String, RateLimiter> limiterFor) {
    NavigableMap<String, RateLimiter> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    byName.putAll(arguments.map("plans", limiterFor));
    Optional<KeySource> source = keys.read(arguments, "plan");
    if (source.isPresent() && byName.isEmpty()) {
      throw new ConfigurationException("'plan' needs 'plans', a map from each plan to its limits.");
    }
    return new Plans(
        arguments.list("limits", limiterFor).orElseThrow(() -> Arguments.missing("limits")),
        source.orElseGet(() -> keys.parse("claim:plan", true)),
        byName);
  }

  Plan defaultPlan() {
    return new Plan(null, defaultLimiter);
  }

  Mono<Plan> planFor(ServerWebExchange exchange) {
    if (byName.isEmpty()) {
      return Mono.just(defaultPlan());
    }
    return Monos.flatMapInline(
        source.trustedValue(exchange),
        name -> Mono.just(find(name)),
        () -> Mono.just(defaultPlan()));
  }

  /** A header's UTF-8 bytes arrive as Latin-1 characters. */
  private Plan find(String given) {
    String name = byName.containsKey(given) ? given : new String(given.getBytes(ISO_8859_1), UTF_8);
    RateLimiter limiter = byName.get(name);
    return limiter == null ? defaultPlan() : new Plan(byName.ceilingKey(name), limiter);
  }

  /** The limits of every plan. */
  Stream<Limit> allLimits() {
    return Stream.concat(Stream.of(defaultLimiter), byName.values().stream())
        .flatMap(limiter -> limiter.config().limits().stream());
  }

  Stream<KeySource> sources() {
    return byName.isEmpty() ? Stream.empty() : Stream.of(source);
  }
}
