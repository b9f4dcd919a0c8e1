package dev.sluice.core.internal.redis.lettuce;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.NodeState;
import dev.sluice.core.internal.redis.RedisConnector;
import dev.sluice.core.internal.redis.RedisLifecycle;
import dev.sluice.core.internal.redis.ScriptExecutor;
import dev.sluice.core.internal.redis.connection.ConnectionOpener;
import dev.sluice.core.internal.redis.connection.SharedResources;
import dev.sluice.core.internal.redis.connection.Timeouts;
import io.lettuce.core.resource.ClientResources;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Connects the deployments at start-up, and checks their nodes twice a second. */
public final class LettuceConnector implements RedisConnector, SmartLifecycle, AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ScriptExecutor.class);
  private static final long CHECK_INTERVAL_MILLIS = 500;
  private static final Duration START_TIMEOUT = Duration.ofSeconds(10);
  private static final long MAX_READINESS_DELAY_MICROS = 60 * Time.SECOND;

  final CallTimer callTimer;
  private final Supplier<LettuceConnectionFactory> spring;
  private final CoreProperties.RedisSettings settings;
  private final Timeouts timeouts;
  private final Time time;
  private final AtomicLong longestLeaseMicros = new AtomicLong();
  private final Map<String, LettuceExecutor> deployments = new ConcurrentHashMap<>();
  private final ScheduledExecutorService background =
      new ScheduledThreadPoolExecutor(
          1,
          new DefaultThreadFactory("sluice-redis", true),
          // The default handler takes the pool's lock for its message, which an event loop must
          // not.
          (task, pool) -> {
            throw new RejectedExecutionException("The connections to Redis are closed.");
          });
  private final ClientResources resources;
  private final List<Runnable> beforeChecks = new CopyOnWriteArrayList<>();
  private volatile @Nullable Future<?> checks;

  public LettuceConnector(
      Supplier<LettuceConnectionFactory> spring, CoreProperties.RedisSettings settings, Time time) {
    this(spring, null, settings, time);
  }

  LettuceConnector(
      Supplier<LettuceConnectionFactory> spring,
      @Nullable ClientResources applicationResources,
      CoreProperties.RedisSettings settings,
      Time time) {
    this.timeouts = Timeouts.of(settings.timeout());
    this.resources = SharedResources.create(applicationResources, timeouts);
    this.spring = spring;
    this.settings = settings;
    this.time = time;
    this.callTimer = new CallTimer(time);
  }

  @Override
  public ScriptExecutor shared() {
    return deployments.computeIfAbsent("", none -> connect(RedisAddress.of(spring.get()), true));
  }

  @Override
  public ScriptExecutor at(String setting, @Nullable String url) {
    if (url == null || url.isBlank()) {
      return shared();
    }
    RedisAddress address = ConfigurationException.within(setting, () -> RedisAddress.parse(url));
    return deployments.computeIfAbsent(url, same -> connect(address, false));
  }

  private LettuceExecutor connect(RedisAddress address, boolean shared) {
    ConnectionOpener opener =
        new ConnectionOpener(resources, address.tls(), timeouts, background, time);
    return new LettuceExecutor(address, shared, opener, settings, callTimer, time);
  }

  @Override
  public List<String> errors() {
    return masters().flatMap(Node::errors).toList();
  }

  /** What masters cannot do, though it has refused no request. */
  public List<String> warnings() {
    return masters().flatMap(node -> node.durabilityCheck.limitations.warnings()).toList();
  }

  private Stream<Node> masters() {
    return deployments.values().stream().flatMap(LettuceExecutor::nodes);
  }

  @Override
  public void delayReadiness(long leaseMicros) {
    longestLeaseMicros.accumulateAndGet(leaseMicros, Math::max);
  }

  /** Blocks for as long as {@link #delayReadiness} asks, but for a minute at most. */
  public void awaitQuarantine() {
    long leftMicros =
        masters()
            .mapToLong(node -> node.durabilityCheck.quarantineLeftMicros(longestLeaseMicros.get()))
            .max()
            .orElse(0);
    if (leftMicros > 0) {
      log.info(
          "Redis has just started, and may have lost locks that are still held. It grants none for"
              + " {} s.",
          Time.seconds(leftMicros));
      Mono.delay(Duration.of(Math.min(leftMicros, MAX_READINESS_DELAY_MICROS), ChronoUnit.MICROS))
          .block();
    }
  }

  @Override
  public List<NodeState> nodes() {
    return masters().map(Node::state).sorted(Comparator.comparing(NodeState::address)).toList();
  }

  /** The task runs twice a second, off the event loops. */
  void beforeEachCheck(Runnable task) {
    beforeChecks.add(task);
  }

  private void check() {
    beforeChecks.forEach(Runnable::run);
    each(LettuceExecutor::check).subscribe();
  }

  /** Waits for the first attempt to connect, so that a cold start is not taken for an outage. */
  @Override
  public void start() {
    each(LettuceExecutor::check).take(START_TIMEOUT).block();
    checks =
        background.scheduleWithFixedDelay(
            this::check, CHECK_INTERVAL_MILLIS, CHECK_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
  }

  @Override
  public void stop() {
    Future<?> running = checks;
    checks = null;
    if (running != null) {
      running.cancel(false);
      each(LettuceExecutor::disconnect).block();
    }
  }

  private Mono<Void> each(Function<LettuceExecutor, Mono<Void>> action) {
    return Flux.fromIterable(deployments.values()).flatMap(action).then();
  }

  @Override
  public boolean isRunning() {
    return checks != null;
  }

  @Override
  public int getPhase() {
    return RedisLifecycle.PHASE - 1;
  }

  @Override
  public void close() {
    stop();
    background.shutdownNow();
    deployments.values().forEach(LettuceExecutor::close);

    resources.shutdown(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
