package dev.sluice.core.ratelimit.local;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.Decision.Tier;
import dev.sluice.core.ratelimit.LimiterOverloadedException;
import dev.sluice.core.ratelimit.local.Waiters.Waiter;
import dev.sluice.core.ratelimit.store.BucketKey;
import dev.sluice.core.ratelimit.store.LimitStore;
import dev.sluice.core.ratelimit.store.StoreRequest;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import dev.sluice.core.ratelimit.store.StoreRequest.Ban;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseRequest;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseReturn;
import dev.sluice.core.ratelimit.store.StoreRequest.ReturnLease;
import dev.sluice.core.ratelimit.store.StoreResult;
import dev.sluice.core.ratelimit.store.StoreResult.OtherLeases;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * One key's local tier: what this process knows of the key, and its calls to the store about it.
 *
 * <p>A request is decided, without a lock, by the open {@link TokenLease} or by a cached refusal.
 * Otherwise it waits. One {@link Acquire} is in flight at a time; it returns the old lease, asks
 * for the waiters, and asks for a new lease if the key is busy. Requests that arrived meanwhile are
 * served from its reply.
 *
 * <p>When the store is short only because of other processes' leases, or one of them is exclusive,
 * it recalls them, and the waiters stay for one timeout at most. If they are still refused, the
 * client is over its limit, and this bucket recalls nothing for a second, so that a flood causes no
 * flood of recalls.
 */
final class LocalBucket {
  private static final long RECALL_BACKOFF_MICROS = Time.SECOND;
  private static final Disposable NO_TIMER = Disposables.disposed();
  private static final long NO_RECALL = Long.MAX_VALUE;

  /** After a recall, the key is taken to be used by other processes for this long. */
  private static final long SHARED_FOR_MICROS = 30 * Time.SECOND;

  private enum State {
    /** The next waiter starts a call. */
    IDLE,
    CALL_IN_FLIGHT,
    /** The waiters stay until recalled leases are returned, or the recall's deadline. */
    AWAITING_RECALL
  }

  final BucketKey key;

  private final LimitStore store;
  private final Time time;
  private final long recallTimeoutMicros;
  private final Fallback fallback;
  private final LeaseSizer leaseSizer = new LeaseSizer();
  private volatile @Nullable TokenLease lease;
  private volatile @Nullable StoreSnapshot cachedRefusal;

  // The rest is guarded by this bucket's lock.
  private final Waiters waiters = new Waiters();
  private State state = State.IDLE;
  private Disposable leaseTimer = NO_TIMER;
  private long recallDeadlineMicros = NO_RECALL;
  private long noRecallBeforeMicros = Long.MIN_VALUE;
  private long sharedUntilMicros = Long.MIN_VALUE;
  private boolean closed;

  // A signal can overtake the reply that it makes stale.
  private boolean recalledDuringCall;
  private boolean tokensReturnedDuringCall;

  LocalBucket(
      BucketKey key,
      LimitStore store,
      SettlementQueue settlements,
      Time time,
      long recallTimeoutMicros) {
    this.key = key;
    this.store = store;
    this.time = time;
    this.recallTimeoutMicros = recallTimeoutMicros;
    this.fallback = new Fallback(key, store, settlements, time);
  }

  Mono<Decision> acquire(long cost) {
    leaseSizer.recordDemand(cost);
    Decision local = decideLocally(cost, time.micros());
    return local != null ? Mono.just(local) : Mono.create(sink -> enqueue(new Waiter(cost, sink)));
  }

  /** Bypasses the lease, the cached refusal and the waiters. */
  Mono<Decision> acquireFromStore(long cost) {
    Acquire request = fallback.request(List.of(cost), LeaseRequest.NONE, LeaseReturn.NONE);
    long requestedAt = time.micros();
    return fallback
        .send(request)
        .map(
            result ->
                StoreSnapshot.of(request, result, requestedAt, time.micros())
                    .decide(cost, Tier.STORE));
  }

  Decision acquireFromFallback(long cost) {
    return fallback.acquire(cost);
  }

  private @Nullable Decision decideLocally(long cost, long nowMicros) {
    TokenLease open = lease;
    Decision admission = open == null ? null : open.trySpend(cost, nowMicros);
    if (admission != null) {
      return admission;
    }
    StoreSnapshot refusal = cachedRefusal;
    return refusal == null ? null : refusal.tryRefuse(cost, nowMicros, Tier.LOCAL);
  }

  private void enqueue(Waiter waiter) {
    boolean queued;
    synchronized (this) {
      queued = waiters.offer(waiter);
    }
    if (queued) {
      serveWaiters(new ArrayList<>(0));
    } else {
      waiter.fail(new LimiterOverloadedException());
    }
  }

  /** Decides the waiters that it can, calls the store for the others, and emits the decisions. */
  private void serveWaiters(List<Waiter> decided) {
    long now = time.micros();
    Acquire request;
    synchronized (this) {
      if (state == State.IDLE) {
        waiters.decideAll(cost -> decideLocally(cost, now), decided);
      }
      request = state == State.IDLE && !waiters.isEmpty() ? startCall(now) : null;
    }
    if (request != null) {
      fallback.send(request).subscribe(result -> onReply(request, result, now), this::onFailure);
    }
    decided.forEach(Waiter::emit);
  }

  private Acquire startCall(long nowMicros) {
    state = State.CALL_IN_FLIGHT;
    recalledDuringCall = false;
    tokensReturnedDuringCall = false;
    List<Long> costs = waiters.nextBatch();
    LeaseReturn previous = closeLease(nowMicros);
    int processes = store.instances();
    LeaseSizer.Size wanted =
        closed
            ? LeaseSizer.Size.NONE
            : leaseSizer.nextSize(costs.get(0), key.limits(), processes, nowMicros);
    long leaseId = wanted.tokens() == 0 ? 0 : StoreRequest.newId();
    long recallTimeout = nowMicros >= noRecallBeforeMicros ? recallTimeoutMicros : 0;
    LeaseRequest next =
        new LeaseRequest(
            leaseId,
            wanted.tokens(),
            recallTimeout,
            processes,
            nowMicros >= sharedUntilMicros,
            wanted.longLived());
    return fallback.request(costs, next, previous);
  }

  private void onReply(Acquire request, StoreResult result, long requestedAtMicros) {
    StoreSnapshot reply = StoreSnapshot.of(request, result, requestedAtMicros, time.micros());
    List<Waiter> decided;
    boolean leaseUnwanted;
    synchronized (this) {
      state = State.IDLE;
      cachedRefusal = null;
      decided = waiters.admit(reply);
      if (reply.refusedCost() > 0) {
        onRefusal(reply, decided);
      } else {
        recallDeadlineMicros = NO_RECALL;
      }
      if (result.leased() > 0) {
        openLease(new TokenLease(request.lease(), reply), reply.receivedAtMicros(), decided);
      }
      leaseUnwanted = result.leased() > 0 && (recalledDuringCall || closed);
    }
    if (leaseUnwanted) {
      returnLease().subscribe();
    }
    serveWaiters(decided);
  }

  private void onRefusal(StoreSnapshot reply, List<Waiter> decided) {
    long now = reply.receivedAtMicros();
    if (reply.result().otherLeases() == OtherLeases.RECALLED && now < recallDeadlineMicros) {
      if (recallDeadlineMicros == NO_RECALL) {
        recallDeadlineMicros = reply.requestedAtMicros() + recallTimeoutMicros;
        time.after(Math.max(0, recallDeadlineMicros - now), this::stopAwaitingRecall);
      }
      state = tokensReturnedDuringCall ? State.IDLE : State.AWAITING_RECALL;
      return;
    }
    if (recallDeadlineMicros != NO_RECALL) {
      recallDeadlineMicros = NO_RECALL;
      noRecallBeforeMicros = now + RECALL_BACKOFF_MICROS;
    }
    waiters.decideAll(cost -> reply.tryRefuse(cost, now, Tier.STORE), decided);
    cachedRefusal = tokensReturnedDuringCall ? null : reply;
  }

  /** Whatever the call took counts as spent. The fallback returns its lease again. */
  private void onFailure(Throwable failure) {
    List<Waiter> all;
    synchronized (this) {
      state = State.IDLE;
      recallDeadlineMicros = NO_RECALL;
      all = waiters.drain();
    }
    all.forEach(waiter -> waiter.fail(failure));
  }

  private void stopAwaitingRecall() {
    synchronized (this) {
      if (state == State.AWAITING_RECALL) {
        state = State.IDLE;
      }
    }
    serveWaiters(new ArrayList<>(0));
  }

  /** Gives tokens back to whichever tier paid for a request; or, if negative, takes more. */
  void refund(BucketDecision admission, long tokens) {
    long now = time.micros();
    TokenLease open = lease;
    if (admission.tier() == Tier.FALLBACK) {
      if (!fallback.tryRefund(admission.refund(tokens, now))) {
        sendInBackground(admission.refund(tokens, now));
      }
    } else if (tokens > 0) {
      if (open == null || !open.tryRefund(admission, tokens)) {
        sendInBackground(admission.refund(tokens, now));
      }
    } else if (open == null || open.trySpend(-tokens, now) == null) {
      returnLease().subscribe(); // An open lease would hide the debt.
      sendInBackground(admission.refund(tokens, now));
    }
  }

  void ban(long durationMicros) {
    sendInBackground(new Ban(key, durationMicros));
    onRecall();
  }

  /** The next request here does not wait for the store's signal to see the change. */
  private void sendInBackground(StoreRequest request) {
    fallback.send(request).onErrorComplete(StoreUnavailableException.class).subscribe();
    onTokensReturned();
  }

  /** The cached refusal may no longer hold. */
  void onTokensReturned() {
    synchronized (this) {
      tokensReturnedDuringCall = true;
      cachedRefusal = null;
    }
    stopAwaitingRecall();
  }

  void onRecall() {
    synchronized (this) {
      recalledDuringCall = true;
      sharedUntilMicros = time.micros() + SHARED_FOR_MICROS;
    }
    returnLease().subscribe();
  }

  /** Returns the lease and takes no other. Requests that still come are served by the store. */
  synchronized Mono<Void> close() {
    closed = true;
    return returnLease();
  }

  private void openLease(TokenLease granted, long nowMicros, List<Waiter> decided) {
    waiters.decideAll(cost -> granted.trySpend(cost, nowMicros), decided);
    lease = granted;
    long lifetime = Math.max(0, granted.expiresAtMicros - nowMicros);
    leaseTimer =
        granted.endsWithItsWindows()
            ? NO_TIMER
            : time.after(lifetime, () -> returnLease().subscribe());
  }

  private synchronized Mono<Void> returnLease() {
    if (lease == null) {
      return Mono.empty();
    }
    ReturnLease request = new ReturnLease(key, closeLease(time.micros()));
    return fallback.send(request).then().onErrorComplete(StoreUnavailableException.class);
  }

  private LeaseReturn closeLease(long nowMicros) {
    TokenLease open = lease;
    if (open == null) {
      return LeaseReturn.NONE;
    }
    lease = null;
    leaseTimer.dispose();
    LeaseReturn returned = open.close(nowMicros);
    fallback.onLeaseClosed(returned.unspent());
    leaseSizer.recordLeaseUse(open.tokens() - returned.unspent());
    return returned;
  }
}
