package dev.sluice.gateway;

import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestClassOrder;

/**
 * The console in a real browser, on a gateway with real Redis. The cases of all views share them.
 */
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class ConsoleTest extends ServiceTest {
  private final Routes routes =
      Routes.to(upstream)
          .add("/orders", perUser("3/day", "show-key: true", "ban: 3/h for 1h"))
          .add("/search", limit("5/day", "key: route", "local-tier: false"))
          .add("/hidden", perUser("1/day"))
          .add("/files/{id}", limit("2/day", "key: header:X-User+path:id"))
          .add("/render", perUser("100/day", "show-key: true", "cost: header:X-Cost"))
          .add("/trial", perUser("0/s", "shadow: true"))
          .add("/twice", perUser("9/day", "show-key: true"), perUser("2/week", "show-key: true"))
          .add(
              "/export",
              Routes.filter("ConcurrencyLimit", "max: 1", "key: header:X-User", "show-key: true"))
          .add("/api", "Authenticate", limit("5/day", "plans: {small: 2/day, pro: 50/day}"))
          .add(
              "/team",
              "Authenticate",
              limit(
                  "7/day",
                  "key: claim:org",
                  "plans: {pro: 70/day}",
                  "when: Method=POST",
                  "wait: 500ms"))
          .add("/chat/**", "Authenticate", limit("60000/day", "cost: llm-tokens"))
          .add("/stock/{id}", Routes.filter("Lock", "key: path:id", "lease: 1min"))
          .add("/mail/**", Routes.filter("Defer", "attempts: 1"));

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final GatewayProcess second = launch(routes, redis.settings(), SECRET, ADMIN);
  @AutoClose private final TestGateway gateway = start(routes, redis.settings(), SECRET, ADMIN);
  @AutoClose private final Browser browser = new Browser();
  private final ConsoleCases.Rig rig = new ConsoleCases.Rig(browser, gateway, upstream);

  @Nested
  class Shell extends ConsoleShellCases {
    Shell() {
      super(rig);
    }
  }

  @Nested
  class KeysView extends ConsoleKeysCases {
    KeysView() {
      super(rig);
    }
  }

  @Nested
  class CustomersView extends ConsoleCustomersCases {
    CustomersView() {
      super(rig);
    }
  }

  @Nested
  class OperationsView extends ConsoleOperationsCases {
    OperationsView() {
      super(rig);
    }
  }

  /** Last, as it stops the second gateway and Redis. */
  @Nested
  @Order(Integer.MAX_VALUE)
  class OverviewView extends ConsoleOverviewCases {
    OverviewView() {
      super(rig, second, redis);
    }
  }
}
