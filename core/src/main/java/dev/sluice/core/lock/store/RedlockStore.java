package dev.sluice.core.lock.store;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.BackgroundRetry;
import dev.sluice.core.lock.internal.LockStore;
import dev.sluice.core.lock.internal.PermitRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Signal;

/**
 * A lock that a majority of independent servers have granted.
 *
 * <p>All servers are called at once, and the vote is decided as soon as the replies allow, so a
 * frozen minority costs no time. The token is the greatest that the majority gave, and is written
 * back to a majority before it is used. Any later majority shares a server with that one, so its
 * token is greater whatever the servers' clocks say. The owner subtracts the time that this took,
 * and an allowance for clock drift, from the lease.
 *
 * <p>An early decision leaves acquire calls in flight, and a release that overtook one would leave
 * its grant to block that server for a whole lease. So no further call for an owner is sent to a
 * server until that owner's acquire call has been answered or has timed out.
 */
public final class RedlockStore implements LockStore {
  /** After a split vote, each contender waits a random time up to this. */
  private static final long MAX_SPLIT_BACKOFF_MICROS = 20 * Time.MILLISECOND;

  private final List<RedisSemaphoreStore> servers;
  private final int majority;
  private final Time time;

  /** The acquire calls of each owner, until every server has replied or timed out. */
  private final Map<String, Map<RedisSemaphoreStore, Mono<AcquireResult>>> acquiresInFlight =
      new ConcurrentHashMap<>();

  /** The replies so far. */
  private record Votes<T>(List<T> yes, List<T> no, List<Throwable> failures) {}

  public RedlockStore(List<RedisSemaphoreStore> servers, Time time) {
    this.servers = servers;
    this.majority = servers.size() / 2 + 1;
    this.time = time;
  }

  @Override
  public Mono<AcquireResult> acquire(PermitRequest request, String owner) {
    return Mono.defer(() -> vote(sendAcquire(request, owner), Granted.class::isInstance))
        .flatMap(
            votes ->
                hasMajority(votes)
                    ? confirm(request, owner, votes.yes)
                    : Mono.just(rollBack(request, owner, votes.no)));
  }

  /** Sends the acquire call to every server, and returns each one's reply. */
  private Function<RedisSemaphoreStore, Mono<AcquireResult>> sendAcquire(
      PermitRequest request, String owner) {
    Map<RedisSemaphoreStore, Mono<AcquireResult>> replies =
        servers.stream()
            .collect(
                Collectors.toMap(
                    server -> server, server -> server.acquire(request, owner).cache()));
    acquiresInFlight.put(owner, replies);
    Flux.fromIterable(servers)
        .flatMap(server -> acquireEnded(server, owner))
        .doFinally(signal -> acquiresInFlight.remove(owner, replies))
        .subscribe();
    return server -> requireNonNull(replies.get(server));
  }

  /** A vote in which each server is called only after the owner's acquire call to it has ended. */
  private <T> Mono<Votes<T>> voteAfterAcquire(
      String owner, Function<RedisSemaphoreStore, Mono<T>> call, Predicate<T> isYes) {
    return vote(server -> acquireEnded(server, owner).then(call.apply(server)), isYes);
  }

  private Mono<Void> acquireEnded(RedisSemaphoreStore server, String owner) {
    Mono<AcquireResult> reply = acquiresInFlight.getOrDefault(owner, Map.of()).get(server);
    return reply == null ? Mono.empty() : reply.onErrorComplete().then();
  }

  private Mono<AcquireResult> confirm(
      PermitRequest request, String owner, List<AcquireResult> grants) {
    long token =
        grants.stream().mapToLong(grant -> ((Granted) grant).fencingToken()).max().orElseThrow();
    return voteAfterAcquire(
            owner, server -> server.confirmToken(request, owner, token), Boolean::booleanValue)
        .filter(this::hasMajority)
        .<AcquireResult>map(votes -> new Granted(token))
        .switchIfEmpty(
            Mono.error(
                () -> new StoreUnavailableException("the Redlock servers answered too slowly")));
  }

  private AcquireResult rollBack(
      PermitRequest request, String owner, List<AcquireResult> refusals) {
    servers.forEach(
        server ->
            releaseInTime(
                request, acquireEnded(server, owner).then(server.releaseSilently(request, owner))));
    if (refusals.size() < majority) {
      return new Busy(ThreadLocalRandom.current().nextLong(MAX_SPLIT_BACKOFF_MICROS));
    }
    return new Busy(
        refusals.stream()
            .mapToLong(refusal -> ((Busy) refusal).retryAfterMicros())
            .min()
            .orElseThrow());
  }

  @Override
  public Mono<Boolean> renew(PermitRequest request, String owner) {
    return voteAfterAcquire(owner, server -> server.renew(request, owner), Boolean::booleanValue)
        .filter(votes -> hasMajority(votes) || votes.no.size() >= majority)
        .map(this::hasMajority)
        .switchIfEmpty(
            Mono.error(
                () -> new StoreUnavailableException("no majority of the Redlock servers agrees")));
  }

  /** Never fails: each server that does not answer is asked again on its own. */
  @Override
  public Mono<Boolean> release(PermitRequest request, String owner) {
    return voteAfterAcquire(
            owner,
            server ->
                Mono.defer(() -> releaseInTime(request, server.release(request, owner)))
                    .switchIfEmpty(
                        Mono.error(
                            () ->
                                new StoreUnavailableException("a Redlock server does not answer"))),
            contended -> true)
        .map(votes -> votes.yes.contains(true))
        .onErrorReturn(StoreUnavailableException.class, false);
  }

  /** Sends one server's release now, and retries it for as long as the lease can last there. */
  private Mono<Boolean> releaseInTime(PermitRequest request, Mono<Boolean> release) {
    long expiredAtMicros = time.micros() + request.leaseConfig().leaseMicros();
    return BackgroundRetry.call(
        Mono.defer(() -> time.micros() < expiredAtMicros ? release : Mono.just(false)),
        time,
        BackgroundRetry.Budget.REDLOCK);
  }

  /** The locks whose final token is on a majority of the servers. */
  @Override
  public Flux<HeldLock> heldLocks() {
    return callAll(server -> server.heldLocks().collectList())
        .flatMapIterable(
            lists ->
                lists.stream()
                    .flatMap(List::stream)
                    .collect(
                        Collectors.groupingBy(held -> held.subject().id() + held.fencingToken()))
                    .values())
        .filter(copies -> copies.size() >= majority)
        .map(copies -> copies.get(0));
  }

  @Override
  public Mono<Revocation> revoke(String id, long fencingToken) {
    return callAll(server -> server.revoke(id, fencingToken)).map(Collections::max);
  }

  /** Waits for every server, and needs a majority to answer. */
  private <T> Mono<List<T>> callAll(Function<RedisSemaphoreStore, Mono<T>> call) {
    return Flux.fromIterable(servers)
        .flatMap(server -> call.apply(server).onErrorComplete(StoreUnavailableException.class))
        .collectList()
        .filter(replies -> replies.size() >= majority)
        .switchIfEmpty(
            Mono.error(
                () -> new StoreUnavailableException("no majority of the Redlock servers answers")));
  }

  @Override
  public void onAvailable(Consumer<String> listener) {
    servers.forEach(server -> server.onAvailable(listener));
  }

  private boolean hasMajority(Votes<?> votes) {
    return votes.yes.size() >= majority;
  }

  /**
   * Calls every server, until a majority has voted yes or no longer can. Fails if a majority fails.
   */
  private <T> Mono<Votes<T>> vote(Function<RedisSemaphoreStore, Mono<T>> call, Predicate<T> isYes) {
    return Mono.defer(
        () -> {
          Votes<T> votes = new Votes<>(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
          return Flux.fromIterable(servers)
              .flatMap(server -> call.apply(server).materialize())
              .replay()
              .autoConnect() // so that the decision does not cancel the remaining calls
              .any(reply -> isDecisive(votes, reply, isYes))
              .flatMap(
                  decided ->
                      votes.failures.size() >= majority
                          ? Mono.error(quorumFailure(votes))
                          : Mono.just(votes));
        });
  }

  private <T> boolean isDecisive(Votes<T> votes, Signal<T> reply, Predicate<T> isYes) {
    T value = reply.get();
    if (value == null) {
      votes.failures.add(requireNonNull(reply.getThrowable()));
    } else {
      (isYes.test(value) ? votes.yes : votes.no).add(value);
    }
    return hasMajority(votes) || votes.no.size() + votes.failures.size() >= majority;
  }

  /** Some servers may have granted the lock, so the caller must release it whatever the failure. */
  private static StoreUnavailableException quorumFailure(Votes<?> votes) {
    // A quarantine ends at a known time, so the caller can wait for a majority.
    Throwable first =
        votes.failures.stream()
            .filter(
                failure ->
                    failure instanceof StoreUnavailableException known
                        && known.retryAfter().isPresent())
            .findFirst()
            .orElse(votes.failures.get(0));
    return first instanceof StoreUnavailableException cause
        ? cause.asPossiblyExecuted()
        : new StoreUnavailableException(first.toString());
  }
}
