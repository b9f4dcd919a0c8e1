package dev.sluice.defer;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.async.Drain;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.config.LiveRoutes;
import dev.sluice.internal.config.SluiceFilterFactory;
import io.micrometer.core.instrument.Gauge;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.context.SmartLifecycle;

/**
 * Keeps a {@link QueueWorker} for each route that defers, and for each queue that no gateway serves
 * any more. In case a signal is lost it wakes one shard after another, at a pace that does not
 * depend on their number. If no route uses Defer, it asks whether queues are left when the routes
 * have been built, and does nothing more when none is.
 */
final class Dispatcher implements SmartLifecycle {
  private static final long TICK_MICROS = 125 * Time.MILLISECOND;
  private static final int TICKS_PER_HEARTBEAT = 8;

  /** After an outage of Redis every route looks unserved, until its gateways' next heartbeat. */
  private static final int MAX_MISSED_HEARTBEATS = 4;

  private final LiveRoutes routes;
  private final QueueRegistry queueRegistry;
  private final JobSender sender;
  private final Time time;
  private final Map<String, QueueWorker> workers = new ConcurrentHashMap<>();
  private final Drain drain =
      new Drain(() -> workers.values().stream().allMatch(QueueWorker::isIdle));
  private volatile boolean used;

  // The rest is guarded by this dispatcher's lock.
  private final Deque<Shard> shardsToPoll = new ArrayDeque<>();
  private Map<String, Integer> missedHeartbeats = Map.of();
  private Set<String> served = Set.of();
  private boolean running;
  private boolean ticking;
  private boolean queuesAreOpen;

  Dispatcher(LiveRoutes routes, QueueRegistry queueRegistry, JobSender sender) {
    this.routes = routes;
    this.queueRegistry = queueRegistry;
    this.sender = sender;
    this.time = sender.support().time();
    sender.store().listen(this::wake);
    routes.onChange(this::onRoutesBuilt);
  }

  /** Not earlier, or a gateway that starts slowly would take its own routes for removed. */
  private synchronized void onRoutesBuilt() {
    queuesAreOpen = true; // until the registry says otherwise
    reconcile();
  }

  /** Whether a route of this gateway has used Defer since it started, or it knows of a queue. */
  boolean isUsed() {
    return used;
  }

  private void wake(Shard shard) {
    workers.values().forEach(worker -> worker.wake(shard));
  }

  void wakeAll() {
    workers.keySet().forEach(routeId -> Shard.allOf(routeId).forEach(this::wake));
  }

  /** Starts and stops workers to match the routes and the queue registry. */
  private synchronized void reconcile() {
    if (!running) {
      return;
    }
    Map<String, JobTarget> wanted = new HashMap<>();
    missedHeartbeats.forEach(
        (routeId, missed) -> {
          if (missed >= MAX_MISSED_HEARTBEATS) {
            wanted.put(routeId, JobTarget.REMOVED);
          }
        });
    served = new HashSet<>();
    for (Route route : routes.all()) {
      if (SluiceFilterFactory.settingsOn(route, DeferSettings.class).findAny().isPresent()) {
        served.add(route.getId());
      }
      if (served.contains(route.getId()) || wanted.containsKey(route.getId())) {
        wanted.put(route.getId(), JobTarget.of(route));
      }
    }
    workers.keySet().stream()
        .filter(routeId -> !wanted.containsKey(routeId))
        .toList()
        .forEach(routeId -> requireNonNull(workers.remove(routeId)).stop());
    wanted.forEach(
        (routeId, to) ->
            workers.computeIfAbsent(routeId, same -> newWorker(routeId, to)).setTarget(to));
    if (!served.isEmpty()) {
      used = true;
      queuesAreOpen = true;
    }
    if (queuesAreOpen && !ticking) {
      tick(0);
    }
  }

  private QueueWorker newWorker(String routeId, JobTarget target) {
    Gauge.builder("sluice.defer.oldest.due", () -> lagSecondsOf(routeId))
        .description("For how long the oldest job has been due")
        .baseUnit("seconds")
        .tag("route", routeId)
        .register(sender.support().registry());
    return new QueueWorker(routeId, target, sender, drain::onWorkEnded);
  }

  private double lagSecondsOf(String routeId) {
    QueueWorker worker = workers.get(routeId);
    return worker == null ? 0 : (double) worker.lagMicros() / Time.SECOND;
  }

  private synchronized void tick(long count) {
    ticking = running && queuesAreOpen;
    if (!ticking) {
      return;
    }
    time.after(TICK_MICROS, () -> tick(count + 1));
    if (count % TICKS_PER_HEARTBEAT == 0) {
      List<String> drained =
          workers.entrySet().stream()
              .filter(each -> !served.contains(each.getKey()) && each.getValue().isDrained())
              .map(Map.Entry::getKey)
              .toList();
      queueRegistry
          .heartbeat(served, drained)
          .publishOn(time.scheduler())
          .subscribe(this::onQueueStates, failure -> resetMissedHeartbeats());
    }
    if (shardsToPoll.isEmpty()) {
      workers.keySet().forEach(routeId -> shardsToPoll.addAll(Shard.allOf(routeId)));
    }
    Optional.ofNullable(shardsToPoll.poll()).ifPresent(this::wake);
  }

  private synchronized void onQueueStates(Map<String, QueueRegistry.QueueState> states) {
    missedHeartbeats =
        states.entrySet().stream()
            .filter(each -> each.getValue() == QueueRegistry.QueueState.UNSERVED)
            .collect(
                Collectors.toMap(
                    Map.Entry::getKey,
                    each -> missedHeartbeats.getOrDefault(each.getKey(), 0) + 1));
    if (!states.isEmpty()) {
      used = true;
    }
    queuesAreOpen =
        states.values().stream().anyMatch(state -> state != QueueRegistry.QueueState.CLOSED);
    reconcile();
  }

  private synchronized void resetMissedHeartbeats() {
    missedHeartbeats = Map.of();
  }

  @Override
  public synchronized void start() {
    running = true;
    reconcile();
  }

  @Override
  public synchronized void stop() {
    running = false;
    workers.values().forEach(QueueWorker::stop);
  }

  @Override
  public void stop(Runnable callback) {
    stop();
    drain.whenIdle(callback);
  }

  @Override
  public synchronized boolean isRunning() {
    return running;
  }

  /** Deliveries get the same time to end as requests do. */
  @Override
  public int getPhase() {
    return WebServerApplicationContext.GRACEFUL_SHUTDOWN_PHASE;
  }
}
