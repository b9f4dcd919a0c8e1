package dev.sluice.core.ratelimit.local;

import static dev.sluice.core.internal.config.Time.MILLISECOND;
import static dev.sluice.core.internal.config.Time.SECOND;

import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Decision;
import dev.sluice.core.ratelimit.KeyId;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.internal.Inspection;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.core.ratelimit.store.LimitStore;
import dev.sluice.core.ratelimit.store.MemoryOverrideStore;
import dev.sluice.core.ratelimit.store.ModelLimitStore;
import dev.sluice.core.ratelimit.store.StoreRequest;
import dev.sluice.core.ratelimit.store.StoreResult;
import dev.sluice.core.ratelimit.store.StoreResult.LimitState;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Signal;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Several gateways on virtual time, with a seeded network between them and the store. */
public final class Simulation {
  static final Duration TIMEOUT = Duration.ofMillis(250);
  static final int MAX_KEYS = 200;

  /** A call as the store saw it. */
  public record Step(long at, StoreRequest request, StoreResult result) {}

  /** A request. It was decided at some moment from {@code sentAt} to {@code decidedAt}. */
  record Sample(long sentAt, long decidedAt, long cost, Decision decision) {}

  final Random random;
  final KeyId key;
  final List<Limit> limits;
  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Time time = new Time(clock);
  private final LimitStore store = new ModelLimitStore(time);
  private final List<Gateway> gateways = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<Sample> samples = new ArrayList<>();
  private OnStoreFailure onFailure = OnStoreFailure.DENY;
  private long maxDelayMicros;
  private double loss;
  private boolean losingReplies;

  Simulation(long seed, int gateways, String limits) {
    this(seed, gateways, limits, MAX_KEYS);
  }

  /** Each gateway keeps so many keys. */
  Simulation(long seed, int gateways, String limits, int maxKeys) {
    this.random = new Random(seed);
    this.key = new KeyId("key-" + seed);
    this.limits = Limit.parseAll(limits, ZoneOffset.UTC);
    for (int i = 0; i < gateways; i++) {
      this.gateways.add(new Gateway(maxKeys));
    }
  }

  /** Bursts, floods and silences over a slow network that loses messages. One gateway dies. */
  public static Simulation chaotic(long seed, OnStoreFailure onFailure) {
    Random random = new Random(~seed * 7_919);
    List<String> limits =
        List.of(
            "50/s",
            "20/s burst 100",
            "300/s burst 30",
            "40/s, 600/min",
            "7/3s burst 40",
            "400/day",
            "600/min, 100000/day",
            "100/s fixed-window",
            "300/10s fixed-window",
            "60/2s sliding-window",
            "40/s burst 10 leaky-bucket",
            "80/s, 200/3s fixed-window",
            "50/s, 90/3s sliding-window, 70/2s fixed-window");
    int gateways = 2 + random.nextInt(3);
    Simulation simulation =
        new Simulation(seed, gateways, limits.get((int) (seed % limits.size())));
    simulation.network(
        random.nextBoolean() ? 2 * MILLISECOND : 150 * MILLISECOND,
        random.nextBoolean() ? 0 : 0.05);
    simulation.onFailure = onFailure;
    for (int phase = 0; phase < 14; phase++) {
      if (phase == 9) {
        simulation.kill(0);
      }
      int spread = 1 + random.nextInt(gateways);
      int first = random.nextInt(gateways);
      int gap = (int) Math.pow(10, 1 + 5.3 * random.nextDouble());
      int maxCost = random.nextInt(4) == 0 ? 5 : 1;
      for (int i = random.nextInt(250); i >= 0; i--) {
        simulation.send((first + random.nextInt(spread)) % gateways, 1 + random.nextInt(maxCost));
        simulation.pass(random.nextInt(gap));
      }
      simulation.pass(random.nextBoolean() ? 0 : random.nextLong(8 * SECOND));
    }
    simulation.pass(40 * SECOND);
    return simulation;
  }

  /** Each message takes up to so many microseconds, and that share of them is lost. */
  Simulation network(long maxDelayMicros, double loss) {
    this.maxDelayMicros = maxDelayMicros;
    this.loss = loss;
    return this;
  }

  Simulation losingReplies(boolean losing) {
    losingReplies = losing;
    return this;
  }

  Simulation fallingBackLocally() {
    onFailure = OnStoreFailure.LOCAL;
    return this;
  }

  void pass(long micros) {
    clock.advanceTimeBy(Duration.of(micros, ChronoUnit.MICROS));
  }

  long now() {
    return time.micros();
  }

  int gatewayCount() {
    return gateways.size();
  }

  void kill(int gateway) {
    gateways.get(gateway).alive = false;
  }

  RateLimiter limiter(int gateway) {
    Gateway own = gateways.get(gateway);
    if (own.limiter == null) {
      own.limiter =
          limiter(own.buckets, time, new RateLimiterConfig(limits, "user", onFailure, true));
    }
    return own.limiter;
  }

  static RateLimiter limiter(LocalBuckets buckets, Time time, RateLimiterConfig config) {
    Overrides none = new Overrides(new MemoryOverrideStore(time), buckets::invalidate, time);
    return new TieredRateLimiters(buckets, none, time).named("test", config);
  }

  LocalBuckets buckets(int gateway) {
    return gateways.get(gateway).buckets;
  }

  void send(int gateway, long cost) {
    send(gateway, key, cost);
  }

  void send(int gateway, KeyId key, long cost) {
    long sentAt = now();
    if (gateways.get(gateway).alive) {
      limiter(gateway)
          .reserve(key, cost)
          .onErrorComplete(StoreUnavailableException.class)
          .subscribe(decision -> samples.add(new Sample(sentAt, now(), cost, decision)));
    }
  }

  /** Sends one request and waits for its decision. */
  Decision acquire(int gateway) {
    int before = samples.size();
    send(gateway, 1);
    for (int waited = 0; samples.size() == before && waited < 1_000; waited++) {
      pass(waited == 0 ? 0 : MILLISECOND);
    }
    return samples.get(before).decision();
  }

  /** How many of so many requests in a row are admitted. */
  long admitted(int gateway, int requests) {
    return IntStream.range(0, requests).filter(i -> acquire(gateway).admitted()).count();
  }

  public List<Step> steps() {
    return steps;
  }

  /** Under each limit, at the last call. */
  List<Long> availableInStore() {
    return steps.get(steps.size() - 1).result().limits().stream()
        .map(LimitState::available)
        .toList();
  }

  List<Sample> samples() {
    return samples;
  }

  /** A gateway, and the store as it looks from there. */
  private final class Gateway implements LimitStore {
    boolean alive = true;
    final LocalBuckets buckets;
    RateLimiter limiter;

    Gateway(int maxKeys) {
      buckets = new LocalBuckets(this, time, TIMEOUT, maxKeys);
    }

    @Override
    public Mono<StoreResult> execute(StoreRequest request) {
      return Mono.<StoreResult>create(
              sink ->
                  transmit(
                      () ->
                          store
                              .execute(request)
                              .doOnNext(result -> steps.add(new Step(now(), request, result)))
                              .filter(result -> !losingReplies)
                              .subscribe(result -> transmit(() -> sink.success(result)))))
          .timeout(TIMEOUT, Mono.error(new StoreUnavailableException("no reply")), clock);
    }

    @Override
    public void listen(BiConsumer<Signal, String> listener) {
      store.listen((signal, id) -> transmit(() -> listener.accept(signal, id)));
    }

    @Override
    public Mono<Inspection> inspect(String id, List<Limit> limits) {
      return store.inspect(id, limits);
    }

    @Override
    public Mono<Void> reset(String id) {
      return store.reset(id);
    }

    @Override
    public boolean isShared() {
      return true;
    }

    @Override
    public int instances() {
      return gateways.size();
    }

    private void transmit(Runnable delivery) {
      if (alive && random.nextDouble() >= loss) {
        time.after(random.nextLong(maxDelayMicros + 1), delivery);
      }
    }
  }
}
