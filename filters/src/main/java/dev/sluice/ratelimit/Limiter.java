package dev.sluice.ratelimit;

import dev.sluice.config.Time;
import dev.sluice.http.Refusal;
import dev.sluice.ratelimit.Decision.Tier;
import dev.sluice.redis.RedisConnector;
import dev.sluice.store.OnStoreFailure;
import dev.sluice.store.StoreUnavailable;
import java.time.Duration;
import java.util.List;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Mono;

/**
 * Decides requests: through the local tier or straight from the store, and without it if it fails.
 */
final class Limiter implements SmartLifecycle {
  private static final Duration LONGEST_STOP = Duration.ofSeconds(3);

  /** How a filter wants its requests decided. */
  record Mode(boolean localTier, OnStoreFailure onStoreFailure) {}

  private final LimitStore store;
  private final Time time;
  private final Tabs tabs;
  private volatile boolean running;

  Limiter(LimitStore store, Time time, Duration timeout) {
    this.store = store;
    this.time = time;
    this.tabs = new Tabs(new Tab.Context(store, time, Time.micros(timeout)));
  }

  /** Fails with {@link StoreUnavailable} or a {@link Refusal} when no decision can be made. */
  Mono<Decision> take(Account account, long cost, Mode mode) {
    Decision hopeless = Decision.hopeless(account.limits(), cost);
    if (hopeless != null) {
      return Mono.just(hopeless);
    }
    Tab tab = tabs.of(account);
    return (mode.localTier() ? tab.take(cost) : ask(tab, cost))
        .onErrorResume(
            StoreUnavailable.class, e -> withoutStore(tab, cost, mode.onStoreFailure(), e));
  }

  private Mono<Decision> ask(Tab tab, long cost) {
    return store
        .call(Call.take(tab.account, cost))
        .map(
            answer -> {
              Snapshot snapshot = new Snapshot(tab.account.limits(), answer, time.micros());
              tab.fallback.learn(snapshot);
              return snapshot.decision(cost, Tier.STORE);
            });
  }

  private Mono<Decision> withoutStore(
      Tab tab, long cost, OnStoreFailure rule, StoreUnavailable failure) {
    return switch (rule) {
      case LOCAL ->
          Mono.just(tab.fallback.take(tab.account, cost, store.gateways(), time.micros()));
      case ALLOW -> Mono.just(new Decision(true, Tier.FALLBACK, List.of(), null));
      case DENY -> Mono.error(failure);
    };
  }

  /** Gives tokens of an admitted request back to whoever paid for it. */
  void refund(Account account, Decision decision, long tokens) {
    long now = time.micros();
    Lease lease = decision.lease();
    if (lease != null && lease.takeBack(tokens, now)) {
      return;
    }
    if (decision.tier() == Tier.FALLBACK) {
      tabs.of(account).fallback.refund(account, tokens, store.gateways(), now);
      return;
    }
    store.call(Call.refund(account, tokens)).onErrorComplete(StoreUnavailable.class).subscribe();
    // The next request here must not have to wait for the signal.
    tabs.signalled(LimitStore.Signal.BACK, account.id());
  }

  Mono<Void> returnLeases() {
    return tabs.retireAll();
  }

  @Override
  public void start() {
    running = true;
  }

  @Override
  public void stop() {
    running = false;
    returnLeases().take(LONGEST_STOP).block();
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return RedisConnector.PHASE + 1;
  }
}
