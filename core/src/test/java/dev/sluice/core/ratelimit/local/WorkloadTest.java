package dev.sluice.core.ratelimit.local;

import static dev.sluice.core.internal.config.Time.MILLISECOND;
import static dev.sluice.core.internal.config.Time.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.ratelimit.KeyId;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/**
 * Calls to the store for each request in everyday traffic, from a cold start until the last lease
 * is returned. Keys are independent, so a few at the same rate for each key stand for many.
 */
class WorkloadTest {
  private static final String EVERYDAY = "600/min, 100000/day";
  private static final String GENEROUS = "1000000/s";

  @Test
  void usersAtTwoASecondDealtInTurnOverFourGateways() {
    Simulation fleet = simulation(4, EVERYDAY);
    assertThat(callsPerRequest(fleet, 2 * 10, 300, i -> i % 10, i -> i / 10 % 4)).isLessThan(0.19);
  }

  @Test
  void usersAtTwoASecondAtRandomOverFourGateways() {
    Simulation fleet = simulation(4, EVERYDAY);
    assertThat(callsPerRequest(fleet, 2 * 20, 300, anyOf(fleet, 20), anyOf(fleet, 4)))
        .isLessThan(0.2);
  }

  @Test
  void evenlyUsedKeysAtOneASecond() {
    Simulation one = simulation(1, GENEROUS);
    assertThat(callsPerRequest(one, 200, 60, anyOf(one, 200), i -> 0)).isLessThan(0.12);
  }

  @Test
  void aThousandZipfUsers() {
    Simulation one = simulation(1, GENEROUS);
    IntUnaryOperator zipf = i -> (int) Math.pow(1_001, one.random.nextDouble());
    assertThat(callsPerRequest(one, 5_000, 20, zipf, i -> 0)).isLessThan(0.05);
  }

  @Test
  void keysThatComeEveryNinetySeconds() {
    Simulation one = simulation(1, "2/s burst 100");
    assertThat(callsPerRequest(one, 20, 900, anyOf(one, 1_800), i -> 0)).isLessThan(1.035);
  }

  @Test
  void aClientThatComesInBurstsCostsALeaseAndItsReturnForEach() {
    Simulation one = simulation(1, GENEROUS);
    one.admitted(0, 10);
    one.pass(300 * SECOND);
    int before = one.steps().size();
    for (int burst = 0; burst < 10; burst++) {
      assertThat(one.admitted(0, 80)).isEqualTo(80);
      one.pass(300 * SECOND);
    }
    assertThat(one.steps()).hasSize(before + 2 * 10);
  }

  @Test
  void aClientThatHasBecomeRareLeavesFourLeasesUnused() {
    Simulation one = simulation(1, GENEROUS);
    one.admitted(0, 50);
    one.pass(300 * SECOND);
    int before = one.steps().size();
    for (int request = 0; request < 20; request++) {
      one.acquire(0);
      one.pass(300 * SECOND);
    }
    assertThat(one.steps()).hasSize(before + 20 + 4);
  }

  private static Simulation simulation(int gateways, String limits) {
    return new Simulation(1, gateways, limits, 10_000).network(MILLISECOND, 0);
  }

  private static IntUnaryOperator anyOf(Simulation simulation, int choices) {
    return request -> simulation.random.nextInt(choices);
  }

  static double callsPerRequest(
      Simulation simulation,
      int requestsPerSecond,
      int seconds,
      IntUnaryOperator user,
      IntUnaryOperator gateway) {
    int requests = requestsPerSecond * seconds;
    for (int i = 0; i < requests; i++) {
      simulation.send(gateway.applyAsInt(i), new KeyId("user-" + user.applyAsInt(i)), 1);
      simulation.pass(SECOND / requestsPerSecond);
    }
    simulation.pass(60 * SECOND);
    assertThat(simulation.samples())
        .hasSize(requests)
        .allMatch(sample -> sample.decision().admitted());
    return (double) simulation.steps().size() / requests;
  }
}
