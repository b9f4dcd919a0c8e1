package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients that hang up at any moment of a response leave no buffer behind, and no cut result. */
class HangUpTest extends ServiceTest {
  private final Routes routes =
      Routes.to(upstream)
          .add("/slots", "ConcurrencyLimit=1000")
          .add("/locked/{id}", "Lock=query:n")
          .add("/cached", "SharedCache=1min");
  @AutoClose private final TestGateway gateway = start(routes, MEMORY);

  @ParameterizedTest
  @ValueSource(strings = {"/slots", "/locked/x", "/cached"})
  void leavesNoBufferAndCutsNothingShort(String path) {
    Crowd.run(
        300,
        12,
        i -> {
          Http.Pending pending = gateway.http().begin("GET", uri(path, i), null, "Host", "shop");
          LockSupport.parkNanos(i * 7_919L % 40_000 * 1_000);
          pending.hangUp();
          return i;
        });
    await().until(() -> upstream.visits(path).stream().allMatch(Upstream.Visit::ended));

    // Netty looks for leaks as it hands out buffers, among those that have been collected.
    System.gc();
    assertThat(
            Crowd.run(
                300, 12, i -> gateway.http().get(uri(path, i), "Host", "shop").bytes().length))
        .containsOnly(4000);
  }

  private static String uri(String path, int i) {
    return path + "?sleep=10&size=4000&n=" + i + (i % 2 == 0 ? "&drip=20" : "");
  }
}
