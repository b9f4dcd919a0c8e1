package dev.sluice.core.internal.redis.lettuce;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.NodeState;
import dev.sluice.core.internal.redis.connection.Futures;
import dev.sluice.core.internal.redis.connection.NodeConnections;
import dev.sluice.core.internal.redis.connection.NotSentException;
import dev.sluice.core.internal.redis.connection.Timeouts;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisReadOnlyException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import reactor.core.publisher.Mono;

/**
 * One server: its connections, its circuit breakers and its health.
 *
 * <p>A breaker opens after five calls in a row that got no answer; an error from Redis costs no
 * waiting, and does not count. Calls with the long timeout have a breaker of their own, which only
 * silence of that length opens, so they outlast a stall that has sent the others to their fallback.
 * Both are closed again by {@link #check}, so no request ever serves as the probe.
 */
final class Node {
  private static final CircuitBreakerConfig BREAKER =
      CircuitBreakerConfig.custom()
          .slidingWindowSize(5)
          .minimumNumberOfCalls(5)
          .failureRateThreshold(100)
          .waitDurationInOpenState(Duration.ofMinutes(1))
          .build();

  /** A call waits for a connect in so many steps. A pause of this process uses up only one. */
  private static final int CONNECT_WAIT_STEPS = 10;

  final DurabilityCheck durabilityCheck;
  private final String name;
  private final Function<Node, CompletableFuture<NodeConnections>> opener;
  private final BiFunction<Node, NodeConnections, Mono<Boolean>> probe;
  private final Timeouts timeouts;
  private final CircuitBreaker shortCalls;
  private final CircuitBreaker longCalls;
  private final NodeHealth health;
  private final AtomicBoolean checking = new AtomicBoolean();
  private final AtomicReference<@Nullable CompletableFuture<NodeConnections>> connections =
      new AtomicReference<>();
  private volatile boolean retired;

  /** {@code probe} gives a result if the server takes scripts. */
  Node(
      String name,
      Function<Node, CompletableFuture<NodeConnections>> opener,
      BiFunction<Node, NodeConnections, Mono<Boolean>> probe,
      DurabilityCheck durabilityCheck,
      Timeouts timeouts,
      Time time) {
    this.name = name;
    this.opener = opener;
    this.probe = probe;
    this.durabilityCheck = durabilityCheck;
    this.timeouts = timeouts;
    this.shortCalls = CircuitBreaker.of(name, BREAKER);
    this.longCalls = CircuitBreaker.of(name, BREAKER);
    this.health = new NodeHealth(name, time);
  }

  /**
   * Runs a command for a request. It fails with {@link StoreUnavailableException} or a {@link
   * Redirect}.
   */
  <T> Mono<T> call(
      Function<NodeConnections, Mono<T>> command, Durability durability, boolean followRedirects) {
    CircuitBreaker breaker = durability.longTimeout() ? longCalls : shortCalls;
    return Mono.defer(
        () -> {
          if (!breaker.tryAcquirePermission()) {
            return Mono.error(unreachable());
          }
          return Monos.flatMapInline(connected(timeouts.forCall(durability), breaker), command)
              .doOnSuccess(result -> breaker.onSuccess(0, TimeUnit.NANOSECONDS))
              .onErrorMap(e -> translate(e, breaker, followRedirects));
        });
  }

  /** Whether the server is to blame for a slow connect is for the connect itself to find out. */
  private Mono<NodeConnections> connected(Duration timeout, CircuitBreaker breaker) {
    CompletableFuture<NodeConnections> opening = connections();
    if (opening.isDone() && !opening.isCompletedExceptionally()) {
      return Mono.just(opening.join());
    }
    Mono<NodeConnections> giveUp =
        Mono.<NodeConnections>error(this::unreachable)
            .doOnError(failure -> breaker.onError(0, TimeUnit.NANOSECONDS, failure));
    return Futures.await(() -> opening)
        .onErrorMap(e -> e instanceof StoreUnavailableException ? e : new NotSentException(e))
        .timeout(
            Mono.delay(timeout.dividedBy(CONNECT_WAIT_STEPS)).repeat(CONNECT_WAIT_STEPS - 1).last(),
            giveUp);
  }

  private StoreUnavailableException unreachable() {
    return StoreUnavailableException.notSent(lastError().orElse(name + " does not answer"));
  }

  /**
   * Runs a background command, bypassing the breakers. A failure is recorded and gives no result.
   */
  <T> Mono<T> maintenance(Function<NodeConnections, Mono<T>> command) {
    return Futures.await(this::connections)
        .flatMap(command)
        .doOnError(failure -> failed(failure, List.of(shortCalls, longCalls)))
        .onErrorComplete();
  }

  /** Reconnects if need be, and finds out whether the server answers and takes scripts. */
  Mono<Void> check() {
    if (checking.getAndSet(true)) {
      return Mono.empty();
    }
    CompletableFuture<NodeConnections> last = connections.get();
    boolean broken =
        last != null && last.isDone() && (last.isCompletedExceptionally() || !last.join().isOpen());
    if (broken) {
      disconnect();
    }
    boolean probeIsDue = health.mayHaveRecovered() || last == null;
    return maintenance(
            open ->
                open.ping()
                    .doOnError(silent -> disconnect())
                    .doOnSuccess(pong -> closeBreakers())
                    .then(durabilityCheck.refresh(open))
                    .then(probeIsDue ? probe.apply(this, open) : Mono.empty()))
        .doOnNext(passed -> health.recovered())
        .doFinally(signal -> checking.set(false))
        .then();
  }

  /** Its last error, and the limitations for which it refuses calls. */
  Stream<String> errors() {
    return Stream.concat(lastError().stream(), durabilityCheck.limitations.errors());
  }

  Optional<String> lastError() {
    return health.lastError();
  }

  NodeState state() {
    Optional<ServerInfo> serverInfo = durabilityCheck.serverInfo();
    return new NodeState(
        name,
        lastError().orElse(null),
        isOpen(shortCalls) || isOpen(longCalls),
        serverInfo.map(ServerInfo::usedMemory).orElse(0L),
        serverInfo.map(ServerInfo::maxMemory).orElse(0L),
        serverInfo.map(ServerInfo::replicas).orElse(0L));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Connections that failed to open need no closing.
  void disconnect() {
    CompletableFuture<NodeConnections> last = connections.getAndSet(null);
    if (last != null) {
      last.thenAccept(NodeConnections::close);
    }
  }

  /** Disconnects permanently. A check in progress neither reconnects nor reports an error. */
  synchronized void retire() {
    retired = true;
    disconnect();
  }

  private CompletableFuture<NodeConnections> connections() {
    CompletableFuture<NodeConnections> current = connections.get();
    return current != null ? current : connect();
  }

  private synchronized CompletableFuture<NodeConnections> connect() {
    if (retired) {
      return CompletableFuture.failedFuture(
          StoreUnavailableException.notSent(name + " is not in use"));
    }
    CompletableFuture<NodeConnections> current = connections.get();
    if (current == null) {
      current = opener.apply(this);
      connections.set(current);
    }
    return current;
  }

  private RuntimeException translate(
      Throwable error, CircuitBreaker breaker, boolean followRedirects) {
    Throwable failure =
        error instanceof DataAccessException ? requireNonNullElse(error.getCause(), error) : error;
    Optional<RuntimeException> redirect = followRedirects ? Redirect.in(failure) : Optional.empty();
    return redirect.orElseGet(() -> failed(failure, List.of(breaker)));
  }

  private RuntimeException failed(Throwable failure, List<CircuitBreaker> breakers) {
    if (failure instanceof StoreUnavailableException unavailable) {
      return unavailable; // The server did answer, or was not asked.
    }
    if (retired) {
      return new StoreUnavailableException(name + " is not in use");
    }
    if (failure instanceof RedisReadOnlyException) {
      disconnect(); // It is a replica now. Connecting again asks Sentinel or DNS for the master.
    } else if (!(failure instanceof RedisCommandExecutionException)) {
      breakers.stream()
          .filter(breaker -> breaker.equals(shortCalls) || NodeHealth.isSilence(failure))
          .forEach(breaker -> breaker.onError(0, TimeUnit.NANOSECONDS, failure));
    }
    return health.failed(failure);
  }

  private void closeBreakers() {
    Stream.of(shortCalls, longCalls)
        .filter(Node::isOpen)
        .forEach(CircuitBreaker::transitionToClosedState);
  }

  private static boolean isOpen(CircuitBreaker breaker) {
    return breaker.getState() != CircuitBreaker.State.CLOSED;
  }

  @Override
  public String toString() {
    return name;
  }
}
