package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.demo.Demo;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RedisCluster;
import dev.sluice.testkit.TestGateway;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The worked example as it is shipped, before the demo's shop, on two gateways and a cluster. */
class FlashSaleTest extends ServiceTest {
  private static final Path EXAMPLE = Path.of("../config/flash-sale.yml");
  private static final int STOCK = 100;
  private static final int BUYERS = 1_000;
  private static final int AT_ONCE = 100;

  @AutoClose private final RedisCluster cluster = RedisCluster.start(0);
  @AutoClose final Demo shop;
  @AutoClose private final TestGateway first;
  @AutoClose private final TestGateway second;

  /** How many buyers got each status, and how many sales the shop counted. */
  private record Sale(Map<Integer, Integer> statuses, int sold) {}

  FlashSaleTest() throws IOException {
    int shopPort = Ports.free();
    String example = Files.readString(EXAMPLE);
    String yaml = (example + unlockedTwin(example)).replace(":8070", ":" + shopPort);
    shop = Demo.start(shopPort);
    first = TestGateway.start(SluiceApplication.application(), yaml, cluster.settings());
    second = TestGateway.start(SluiceApplication.application(), yaml, cluster.settings());
  }

  /** The example's route without its filter, which takes the item "unlocked" away from it. */
  private static String unlockedTwin(String example) {
    return example
        .substring(example.indexOf("  - id:"), example.indexOf("    filters:"))
        .replace("id: sale", "id: unlocked\n    order: -1")
        .replace("{item}", "unlocked");
  }

  @Test
  void sellsExactlyItsStock() {
    Sale sale = sell("/demo/sale/ticket");

    assertThat(sale.statuses()).isEqualTo(Map.of(200, STOCK, 410, BUYERS - STOCK));
    assertThat(sale.sold()).isEqualTo(STOCK);
  }

  @Test
  void oversellsWithoutTheFilter() {
    Sale sale = sell("/demo/sale/unlocked");

    assertThat(sale.sold()).isGreaterThan(STOCK).isEqualTo(sale.statuses().get(200));
  }

  private Sale sell(String item) {
    // This also opens each gateway's connection pool. Event loops that race to do so can park on a
    // lock in Reactor Netty's scheduler, which EventLoopGuard would report.
    for (TestGateway gateway : List.of(first, second)) {
      assertThat(json(gateway.http().get(item)).get("stock").asInt()).isEqualTo(STOCK);
    }
    List<Http.Reply> replies =
        Crowd.run(BUYERS, AT_ONCE, i -> (i % 2 == 0 ? first : second).http().post(item, ""));
    return new Sale(Crowd.tally(replies), json(first.http().get(item)).get("sold").asInt());
  }
}
