package dev.sluice.chaos;

import static dev.sluice.chaos.Clock.MILLISECOND;
import static dev.sluice.chaos.Clock.SECOND;

import dev.sluice.chaos.Client.Request;
import dev.sluice.chaos.Event.Call;
import dev.sluice.chaos.Event.Sample;
import dev.sluice.chaos.checks.JobChecks;
import dev.sluice.chaos.checks.RateChecks;
import dev.sluice.testkit.Http;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** The clients of every route. Each scenario starts at a fixed rate, whatever the responses. */
final class Traffic implements AutoCloseable {
  /** A scenario skips a tick while so many of its runs are open. */
  private static final int MAX_OPEN = 40;

  /** What was done once is tried again so much later: after a failover has completed. */
  private static final int SECONDS_UNTIL_REPEAT = 7;

  private static final int HANG_UP_ONE_IN = 25;
  private static final int PAYMENTS_A_SECOND = 10;
  private static final int LOGINS_A_SECOND = 8;
  private static final int ACTIVE_CONSUMERS = 10;
  private static final int CALLS_PER_NEW_CONSUMER = 40;

  /** A payment or login that got 503 is repeated so often, unless it succeeds. */
  private static final int RETRIES = 3;

  private static final long RETRY_DELAY_MICROS = 4 * SECOND;
  private static final int BURST_CALLS_PER_ROUTE = 12;

  private record Retry(Request request, long dueAt, int left) {}

  /** The nth run of a scenario, with a random generator of its own. */
  private interface Scenario {
    void run(long n, SplittableRandom random);
  }

  private final Client client;
  private final SplittableRandom seed;
  private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Semaphore> openLimits = new ArrayList<>();
  private final Map<Long, Long> codes = new ConcurrentHashMap<>();
  private final Queue<Retry> retries = new ConcurrentLinkedQueue<>();
  private final AtomicLong burstKeys = new AtomicLong(1_000_000); // beyond those of the scenarios
  private final Throttle throttle = new Throttle();

  Traffic(Rig rig, Consumers consumers, SplittableRandom seed) {
    this.client = new Client(rig.gateways(), rig.events());
    this.seed = seed;
    repeat(
        SECOND,
        SECOND,
        () -> throttle.adjust(rig.events().since(Clock.now() - SECOND, Sample.class).toList()));
    RateChecks.ROUTES.forEach(route -> start(30, (n, random) -> overload(route, n, random)));
    start(25, (n, random) -> client.send(post(Route.LOCK, random.nextInt(3), 40, random)));
    start(15, (n, random) -> client.send(post(Route.REDLOCK, random.nextInt(2), 50, random)));
    start(40, (n, random) -> client.send(post(Route.SLOTS, random.nextInt(3), 400, random)));
    start(PAYMENTS_A_SECOND, this::pay);
    start(LOGINS_A_SECOND, this::logIn);
    start(12, (n, random) -> client.send(job(n, random)));
    start(20, (n, random) -> retryNext());
    start(30, this::browse);
    start(20, (n, random) -> client.send(metered(consumers, n, random)));
    start(40, (n, random) -> client.send(request("GET", Route.ECHO, n, 5, 3, random)));
  }

  /**
   * One key after another goes far over its limit, while the others stay under it and take leases.
   */
  private void overload(Route route, long n, SplittableRandom random) {
    long key = (n / 90 + (random.nextInt(4) == 0 ? random.nextInt(1, 3) : 0)) % 3;
    client.send(post(route, key, 2, random));
  }

  private void pay(long n, SplittableRandom random) {
    race(payment(n, random), payment(n, random));
    client.send(payment(Math.max(0, n - SECONDS_UNTIL_REPEAT * PAYMENTS_A_SECOND), random));
  }

  private static Request payment(long key, SplittableRandom random) {
    return post(Route.PAY, key, 60, random).with("Idempotency-Key", key);
  }

  private void logIn(long n, SplittableRandom random) {
    Call sent = client.send(post(Route.CODE, n, 2, random));
    if (sent.succeeded()) {
      long code = RecordingUpstream.valueIn(sent.body());
      codes.put(n, code);
      Clock.sleep(n % 2 * SECOND); // so that a snapshot has codes that are used after it
      if (random.nextInt(4) == 0) {
        client.send(login(n, code + 1, random));
      }
      race(login(n, code, random), login(n, code, random));
    }
    long earlier = n - SECONDS_UNTIL_REPEAT * LOGINS_A_SECOND;
    Long used = codes.remove(earlier);
    if (used != null) {
      client.send(login(earlier, used, random));
    }
  }

  private static Request login(long recipient, long code, SplittableRandom random) {
    return post(Route.LOGIN, recipient, 2, random)
        .with(RecordingUpstream.CODE, String.format(Locale.ROOT, "%06d", code));
  }

  private static Request job(long key, SplittableRandom random) {
    return post(Route.JOB, key, 100, random).with("Deliver-After", JobChecks.delaySeconds(key));
  }

  /**
   * A few consumers are active at a time, so that what a fault may lose blurs the sums of only
   * those. Nobody hangs up, since such a call may or may not count.
   */
  private static Request metered(Consumers consumers, long n, SplittableRandom random) {
    int consumer =
        (int) ((n / CALLS_PER_NEW_CONSUMER + random.nextInt(ACTIVE_CONSUMERS)) % Consumers.COUNT);
    return request("POST", Route.METERED, consumer, 5, Integer.MAX_VALUE, random)
        .with("X-Api-Key", consumers.apiKeyOf(consumer));
  }

  private void browse(long n, SplittableRandom random) {
    client.send(
        request(
            n % 20 == 0 ? "PUT" : "GET",
            Route.PAGE,
            random.nextInt(6),
            40,
            HANG_UP_ONE_IN,
            random));
  }

  private static Request post(Route route, long key, int maxWorkMillis, SplittableRandom random) {
    return request("POST", route, key, maxWorkMillis, HANG_UP_ONE_IN, random);
  }

  /** A client that hangs up does so before, as or just after its response arrives. */
  private static Request request(
      String method,
      Route route,
      long key,
      int maxWorkMillis,
      int hangUpOneIn,
      SplittableRandom random) {
    long workMillis = random.nextInt(maxWorkMillis);
    OptionalLong hangUpAfterMicros =
        random.nextInt(hangUpOneIn) == 0
            ? OptionalLong.of(random.nextLong((workMillis + 3) * MILLISECOND))
            : OptionalLong.empty();
    return new Request(
        method, route, key, random.nextInt(Rig.GATEWAYS), workMillis, hangUpAfterMicros, Map.of());
  }

  private void race(Request one, Request other) {
    CompletableFuture<Call> concurrent =
        CompletableFuture.supplyAsync(() -> client.send(other), threads);
    boolean oneRefused = client.send(one).status() == 503;
    boolean otherRefused = concurrent.join().status() == 503;
    if (oneRefused || otherRefused) {
      retries.add(new Retry(oneRefused ? one : other, Clock.now() + RETRY_DELAY_MICROS, RETRIES));
    }
  }

  private void retryNext() {
    Retry next = retries.peek();
    if (next == null || next.dueAt > Clock.now() || !retries.remove(next)) {
      return;
    }
    if (!client.send(next.request).succeeded() && next.left > 1) {
      retries.add(new Retry(next.request, Clock.now() + RETRY_DELAY_MICROS, next.left - 1));
    }
  }

  /** Sends many calls to one gateway at once, however slow the machine, and waits for them. */
  void burst(int gateway) {
    SplittableRandom random = seed.split();
    CompletableFuture.allOf(
            Stream.generate(burstKeys::getAndIncrement)
                .limit(BURST_CALLS_PER_ROUTE)
                .flatMap(
                    key ->
                        Stream.of(
                            payment(key, random),
                            job(key, random),
                            post(Route.LOCK, key, 40, random),
                            post(Route.TOKEN_BUCKET, 0, 2, random)))
                .map(
                    request ->
                        CompletableFuture.supplyAsync(
                            () -> client.send(request.via(gateway)), threads))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }

  private void start(int perSecond, Scenario scenario) {
    SplittableRandom random = seed.split();
    Semaphore permits = new Semaphore(MAX_OPEN);
    AtomicLong count = new AtomicLong();
    AtomicLong credit = new AtomicLong();
    openLimits.add(permits);
    Runnable tick =
        () -> {
          long saved =
              credit.updateAndGet(before -> before % Throttle.MAX_PERCENT + throttle.percent());
          if (saved >= Throttle.MAX_PERCENT && permits.tryAcquire()) {
            long n = count.getAndIncrement();
            SplittableRandom own = random.split();
            threads.execute(
                () -> {
                  try {
                    scenario.run(n, own);
                  } finally {
                    permits.release();
                  }
                });
          }
        };
    long pause = SECOND / perSecond;
    repeat(random.nextLong(pause), pause, tick);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It ends with its executor.
  private void repeat(long delay, long pause, Runnable task) {
    scheduler.scheduleWithFixedDelay(task, delay, pause, TimeUnit.MICROSECONDS);
  }

  /**
   * Returns when every call has ended, which the timeout of {@link Http} bounds to a minute each.
   */
  @Override
  public void close() {
    scheduler.shutdown();
    openLimits.forEach(permits -> permits.acquireUninterruptibly(MAX_OPEN));
    threads.shutdown();
  }
}
