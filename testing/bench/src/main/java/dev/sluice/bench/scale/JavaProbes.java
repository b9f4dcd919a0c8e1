package dev.sluice.bench.scale;

import static dev.sluice.bench.scale.Deployment.joined;
import static dev.sluice.bench.scale.Deployment.numbered;
import static dev.sluice.bench.scale.Probe.Growth.FLAT;
import static dev.sluice.bench.scale.Probe.Growth.LINEAR;

import dev.sluice.bench.scale.Probe.Growth;
import dev.sluice.bench.scale.Probe.Operation;
import dev.sluice.bench.scale.Probe.Via;
import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.KeySpec;
import dev.sluice.core.internal.lease.LeaseConfig;
import dev.sluice.core.lock.DistributedLock;
import dev.sluice.core.lock.Locks;
import dev.sluice.core.lock.internal.LeasedPermit;
import dev.sluice.core.lock.internal.PermitRequest;
import dev.sluice.core.lock.internal.Semaphores;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.RateLimiters;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Calls of {@code sluice-core}, in a service that runs in this JVM. */
final class JavaProbes {
  private enum Store {
    REDIS(""),
    MEMORY(", memory store");

    final String label;

    Store(String label) {
      this.label = label;
    }

    Map<String, String> settings(Deployment at) {
      return this == REDIS ? at.redisSettings : Map.of("sluice.store", "memory");
    }
  }

  private JavaProbes() {}

  static List<Probe> all() {
    return List.of(
        probe(Store.REDIS, "tryAcquire, new key", 500, "keys in use", FLAT, JavaProbes::newKey),
        probe(
            Store.REDIS,
            "tryAcquire, hot key",
            Deployment.LIMITS,
            "limits",
            LINEAR,
            JavaProbes::hotKey),
        probe(Store.REDIS, "withLock", 10, "keys", LINEAR, JavaProbes::locking),
        probe(Store.REDIS, "withLock, serve all", 100, "waiters", LINEAR, JavaProbes::waiting),
        probe(Store.MEMORY, "withLock, serve all", 100, "waiters", LINEAR, JavaProbes::waiting),
        probe(Store.REDIS, "a semaphore's permit", 500, "holders", FLAT, JavaProbes::besideHolders),
        probe(
            Store.MEMORY, "a semaphore's permit", 500, "holders", FLAT, JavaProbes::besideHolders));
  }

  private static Operation newKey(ApplicationContext service, int keys) {
    RateLimiter limiter = limiter(service, 1);
    Flux.range(0, keys).flatMap(n -> limiter.tryAcquire("user-" + n, 1)).blockLast();
    return () -> admit(limiter, UUID.randomUUID().toString());
  }

  private static Operation hotKey(ApplicationContext service, int limits) {
    RateLimiter limiter = limiter(service, limits);
    return () -> admit(limiter, "ann");
  }

  private static RateLimiter limiter(ApplicationContext service, int limits) {
    var config =
        RateLimiterConfig.of(joined(limits, Deployment::openLimit))
            .withOnStoreFailure(OnStoreFailure.DENY);
    return service.getBean(RateLimiters.class).named("java", config);
  }

  private static void admit(RateLimiter limiter, String key) {
    require(limiter.tryAcquireBlocking(key, 1).admitted(), "a call within its limit was refused");
  }

  private static Operation locking(ApplicationContext service, int count) {
    DistributedLock lock = service.getBean(Locks.class).named("java");
    List<String> keys = numbered(count, n -> "key-" + n).toList();
    return () -> {
      Integer tokens =
          lock.withLock(keys, lease -> Mono.just(lease.fencingTokens().size())).block();
      require(tokens != null && tokens == count, "a key has no fencing token");
    };
  }

  private static Operation waiting(ApplicationContext service, int count) {
    DistributedLock lock = service.getBean(Locks.class).named("java");
    return () -> {
      Long grants =
          Flux.range(0, count)
              .flatMap(n -> lock.withLock("one", lease -> Mono.just(lease.fencingToken())), count)
              .distinct()
              .count()
              .block();
      require(grants != null && grants == count, "two grants have one fencing token");
    };
  }

  /** What a ConcurrencyLimit does for a request. The holders' permits expire with the service. */
  private static Operation besideHolders(ApplicationContext service, int count) {
    var request =
        new PermitRequest(
            KeySpec.parse("user").subjectOf("java", List.of("ann")),
            count + 1,
            new LeaseConfig(60 * Time.SECOND, LeaseConfig.UNLIMITED),
            0);
    Mono<LeasedPermit> permit =
        service.getBean(Semaphores.class).acquire(request, Mono.never()).single();
    Flux.range(0, count).flatMap(n -> permit).blockLast();
    return () -> permit.flatMap(LeasedPermit::release).block();
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new InvalidRunException(otherwise);
    }
  }

  private static Probe probe(
      Store store,
      String operation,
      int usualSize,
      String unit,
      Growth growth,
      BiFunction<ApplicationContext, Integer, Operation> setUp) {
    return new Probe(
        Via.JAVA,
        operation + store.label,
        usualSize,
        unit,
        growth,
        (at, n) -> setUp.apply(service(at, store.settings(at)), n));
  }

  /** Only the auto-configuration of the core, since this class path also has a gateway's. */
  private static ApplicationContext service(Deployment at, Map<String, String> settings) {
    var context = new AnnotationConfigApplicationContext();
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("settings", Map.copyOf(settings)));
    context.register(DataRedisAutoConfiguration.class);
    ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
        .filter(name -> name.startsWith("dev.sluice.core."))
        .forEach(name -> context.register(ClassUtils.resolveClassName(name, null)));
    context.refresh();
    at.afterProbe(context::close);
    return context;
  }
}
