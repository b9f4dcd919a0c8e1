package dev.sluice.internal.admission;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Mono;

/**
 * Holds refused requests until their tokens are due. A key has an {@link AdmissionQueue} only while
 * somebody waits; until then, requests go straight to the limiter.
 */
public final class AdmissionQueues implements SmartLifecycle {
  static final int MAX_WAITING_PER_KEY = 1_000;
  static final int MAX_WAITING = 10_000;

  /** No wait outlasts the start of a shutdown by more, which leaves time to forward the request. */
  static final long SHUTDOWN_WAIT_MICROS = 5 * Time.SECOND;

  private static final long RUNNING = Long.MAX_VALUE;

  /** Routes with the same name and limits share a queue, as does one route across reloads. */
  record QueueId(KeyId key, List<Limit> limits) {}

  private final Map<QueueId, AdmissionQueue> queues = new ConcurrentHashMap<>();
  private final Semaphore places = new Semaphore(MAX_WAITING);
  private final Time time;
  private volatile long lastDeadlineMicros = RUNNING;

  public AdmissionQueues(Time time) {
    this.time = time;
  }

  /**
   * Like {@link RateLimiter#reserve}, but refuses only a request that cannot be admitted by its
   * deadline, or finds the queue full. Cancelling leaves the queue and costs nothing.
   */
  public Mono<Decision> reserve(TokenRequest request) {
    QueueId id = new QueueId(request.key(), request.limiter().config().limits());
    AdmissionQueue queue = queues.get(id);
    if (queue != null) {
      return join(queue, request);
    }
    return Monos.flatMapInline(
        request.reserve(),
        decision ->
            isWorthWaiting(decision, request)
                ? Mono.defer(() -> join(open(id, decision, request.cost()), request))
                : Mono.just(decision));
  }

  /** How many requests are waiting. */
  public int size() {
    return MAX_WAITING - places.availablePermits();
  }

  private boolean isWorthWaiting(Decision decision, TokenRequest request) {
    return AdmissionQueue.isTemporary(decision)
        && size() < MAX_WAITING
        && time.micros() + Time.micros(decision.retryAfter().orElseThrow())
            <= lastDueMicros(request);
  }

  /**
   * By when a request's tokens must be due for it to get a place. Requests that come together reach
   * the store a little later, so without the margin {@code wait: 1s} under {@code 1/s} would hold
   * none.
   */
  long lastDueMicros(TokenRequest request) {
    return deadlineOf(request) + AdmissionQueue.TOLERANCE_MICROS / 2;
  }

  private AdmissionQueue open(QueueId id, Decision refusal, long cost) {
    return queues.computeIfAbsent(
        id, absent -> new AdmissionQueue(id, this, Forecast.from(refusal, cost, time), time));
  }

  /** If the queue has just closed, the request starts again. */
  private Mono<Decision> join(AdmissionQueue queue, TokenRequest request) {
    return queue.join(request).switchIfEmpty(Mono.defer(() -> reserve(request)));
  }

  long deadlineOf(TokenRequest request) {
    return Math.min(request.deadlineMicros(), lastDeadlineMicros);
  }

  boolean tryTakePlace() {
    return places.tryAcquire();
  }

  void freePlace() {
    places.release();
  }

  void remove(QueueId id, AdmissionQueue closed) {
    queues.remove(id, closed);
  }

  @Override
  public void start() {
    lastDeadlineMicros = RUNNING;
  }

  /** In the default phase, this comes before the web server waits for its open requests. */
  @Override
  public void stop() {
    lastDeadlineMicros = time.micros() + SHUTDOWN_WAIT_MICROS;
  }

  @Override
  public boolean isRunning() {
    return lastDeadlineMicros == RUNNING;
  }
}
