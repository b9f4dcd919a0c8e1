package dev.sluice.core.ratelimit.local;

import static dev.sluice.core.internal.config.Time.MILLISECOND;
import static dev.sluice.core.internal.config.Time.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.store.BucketKey;
import dev.sluice.core.ratelimit.store.KeyState;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The local tier's guarantees, over seeded histories of several gateways. */
class LocalTierPropertyTest {
  static LongStream seeds() {
    return LongStream.range(0, 240);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everyAlgorithmStaysWithinItsBound(long seed) {
    Simulation simulation = Simulation.chaotic(seed, OnStoreFailure.DENY);
    List<Simulation.Sample> admitted =
        simulation.samples().stream().filter(sample -> sample.decision().admitted()).toList();

    assertThat(admitted).isNotEmpty();
    for (Limit limit : simulation.limits) {
      assertThat(worstExcess(admitted, limit)).as("excess over %s", limit).isLessThanOrEqualTo(0);
      if (limit.algorithm() == Algorithm.LEAKY_BUCKET) {
        assertSpaced(admitted, limit);
      }
    }
    assertThat(simulation.samples())
        .allMatch(sample -> sample.decidedAt() - sample.sentAt() <= SECOND);
  }

  /**
   * Samples come in the order of their decisions. A span counts those that lie wholly inside it.
   */
  private static long worstExcess(List<Simulation.Sample> admitted, Limit limit) {
    long worst = Long.MIN_VALUE;
    for (Simulation.Sample first : admitted) {
      long inside = 0;
      for (Simulation.Sample last : admitted) {
        if (last.sentAt() >= first.sentAt()) {
          inside += last.cost();
          worst = Math.max(worst, inside - allowed(limit, first.sentAt(), last.decidedAt()));
        }
      }
    }
    return worst;
  }

  private static long allowed(Limit limit, long from, long to) {
    long period = limit.period().micros();
    if (limit.algorithm() == Algorithm.FIXED_WINDOW) {
      return limit.count() * (to / period - from / period + 1);
    }
    if (limit.algorithm() == Algorithm.SLIDING_WINDOW) {
      return limit.count() * ((to - from) / period + 1);
    }
    return limit.burst() + limit.tokensRefilledIn(to - from);
  }

  /**
   * Each leaves its delay after it was decided, so a span has room only for its rate and the last.
   */
  private static void assertSpaced(List<Simulation.Sample> admitted, Limit limit) {
    for (Simulation.Sample first : admitted) {
      long from = first.sentAt() + Time.micros(first.decision().delay());
      long to = first.decidedAt() + Time.micros(first.decision().delay()) + SECOND / 4;
      long inside =
          admitted.stream()
              .filter(
                  each ->
                      each.sentAt() + Time.micros(each.decision().delay()) >= from
                          && each.decidedAt() + Time.micros(each.decision().delay()) <= to)
              .count();
      assertThat(inside).isLessThanOrEqualTo(1 + limit.tokensRefilledIn(to - from + 1));
    }
  }

  /** The client keeps an exact bucket, and sends whenever that holds more than the tolerance. */
  @ParameterizedTest
  @MethodSource("seeds")
  void aClientWithinItsLimitIsRefusedAtMostTwoTokensOrTwoPercentEarly(long seed) {
    Simulation simulation =
        fleet(seed, "100/s", "10/s burst 100", "20/s", "100/s burst 400", "300/s, 600/20s")
            .network(MILLISECOND, 0);
    drive(simulation, clientWithinItsLimit(simulation));
    assertThat(simulation.samples()).isNotEmpty().allMatch(sample -> sample.decision().admitted());
  }

  /** Leases are largest, and least is known of when they were spent, just before such a burst. */
  @ParameterizedTest
  @MethodSource("seeds")
  void soIsAQuietClientThatSuddenlyUsesItsWholeBurst(long seed) {
    Simulation simulation =
        fleet(seed, "600/min", "10/s burst 200", "40/s burst 400").network(100, 0);
    IntConsumer client = clientWithinItsLimit(simulation);
    driveQuietly(simulation, client);
    for (int i = 0; i < simulation.limits.get(0).burst(); i++) {
      client.accept(i % simulation.gatewayCount());
      simulation.pass(100);
    }
    simulation.pass(SECOND);
    assertThat(simulation.samples()).isNotEmpty().allMatch(sample -> sample.decision().admitted());
  }

  private static IntConsumer clientWithinItsLimit(Simulation simulation) {
    KeyState exact = new KeyState();
    Acquire one = new Acquire(new BucketKey("client", simulation.limits), 1);
    return gateway -> {
      if (simulation.limits.stream()
          .allMatch(
              limit ->
                  limit.burst() - exact.used(limit, simulation.now())
                      > Math.max(2, limit.burst() / 50))) {
        exact.execute(one, simulation.now());
        simulation.send(gateway, 1);
      }
    };
  }

  /** A fifth of the rate on all gateways; then, perhaps, nearly the whole rate on one. */
  private static void driveQuietly(Simulation simulation, IntConsumer request) {
    Random random = simulation.random;
    long tokenMicros = simulation.limits.get(0).microsToRefill(1);
    for (int i = 40 + random.nextInt(40); i >= 0; i--) {
      request.accept(i % simulation.gatewayCount());
      simulation.pass(random.nextLong(10 * tokenMicros));
    }
    for (int i = random.nextBoolean() ? 0 : random.nextInt(150); i > 0; i--) {
      request.accept(0);
      simulation.pass(tokenMicros + tokenMicros / 100);
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void remainingRisesByNoMoreThanTheRefillAndFivePercent(long seed) {
    Simulation simulation =
        fleet(
                seed,
                "100/day",
                "100/s",
                "20/10s",
                "500/10s",
                "1000/day fixed-window",
                "600/min",
                "10/s burst 200")
            .network(100, 0);
    IntConsumer client =
        gateway -> {
          simulation.acquire(gateway);
          simulation.pass(100); // A signal is no slower than a response and the next request.
        };
    if (simulation.limits.get(0).period().micros() <= 60 * SECOND) {
      driveQuietly(simulation, client);
    }
    drive(simulation, client);

    Limit limit = simulation.limits.get(0);
    double tokensPerMicro =
        limit.algorithm() == Algorithm.TOKEN_BUCKET
            ? (double) limit.count() / limit.period().micros()
            : 0;
    double lowest = Double.MAX_VALUE;
    for (Simulation.Sample sample : simulation.samples()) {
      if (sample.decision().admitted()) {
        long remaining = sample.decision().remaining();
        double rise = remaining - tokensPerMicro * sample.decidedAt() - lowest;
        // A refill of a fraction can complete a token, so it is rounded up.
        assertThat(Math.floor(rise)).as("%s", sample).isLessThanOrEqualTo(0.05 * limit.burst());
        lowest = Math.min(lowest, remaining - tokensPerMicro * sample.sentAt());
      }
    }
  }

  private static Simulation fleet(long seed, String... limits) {
    return new Simulation(seed, 1 + (int) (seed % 4), limits[(int) (seed % limits.length)]);
  }

  /** Bursts, steady runs and pauses, each on some of the gateways. */
  private static void drive(Simulation simulation, IntConsumer request) {
    Random random = simulation.random;
    int gateways = simulation.gatewayCount();
    for (int phase = 0; phase < 12; phase++) {
      int spread = 1 + random.nextInt(gateways);
      int first = random.nextInt(gateways);
      int gap = (int) Math.pow(10, 1 + 4.5 * random.nextDouble());
      for (int i = random.nextInt(random.nextBoolean() ? 30 : 500); i >= 0; i--) {
        request.accept((first + random.nextInt(spread)) % gateways);
        simulation.pass(random.nextInt(gap));
      }
      simulation.pass(random.nextBoolean() ? 0 : random.nextLong(6 * SECOND));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"50/s", "1000/s", "1000/s burst 50", "600/min burst 10"})
  void overloadIsAdmittedUpToTheLimit(String limits) {
    Simulation simulation = new Simulation(1, 3, limits).network(200, 0);
    for (int i = 0; i < 100_000; i++) {
      simulation.send(i % 3, 1);
      simulation.pass(200);
    }
    Limit limit = simulation.limits.get(0);
    long allowed = limit.burst() + limit.tokensRefilledIn(simulation.now());
    long admitted =
        simulation.samples().stream().filter(sample -> sample.decision().admitted()).count();
    assertThat(admitted).isBetween((long) (0.99 * allowed), allowed);
  }
}
