package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.TestGateway;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AdminInMemoryTest extends AdminContract {
  @AutoClose private final TestGateway gateway = start(routes, MEMORY, ADMIN, SECRET, KEYS);

  @Override
  TestGateway serving() {
    return gateway;
  }

  @Override
  TestGateway ordered() {
    return gateway;
  }

  @Test
  void hasNoJobsAndNoNodes() {
    assertThat(read(gateway, "jobs?state=dead").get("jobs")).isEmpty();
    assertThat(read(gateway, "fleet").toString())
        .contains("\"store\":\"memory\",\"gateways\":1", "\"stale\":false", "\"nodes\":[]");
  }

  @Test
  void withoutATokenAPortBeyondLoopbackHasNoAdminApi() {
    try (TestGateway open =
        start(routes, MEMORY, SECRET, KEYS, Map.of("management.server.address", "0.0.0.0"))) {
      assertProblem(
          open.management().get("/actuator/sluice/locks", "Authorization", "Bearer "), 404);
    }
  }
}
