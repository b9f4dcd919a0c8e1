package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Command;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.Upstream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged jar, in a folder that holds nothing else but one YAML file. */
class JarIT {
  private static final String QUICKLY = "-XX:TieredStopAtLevel=1";

  @AutoClose private final Upstream upstream = Upstream.start();
  @TempDir private Path folder;

  @BeforeEach
  void install() throws IOException {
    Files.copy(Path.of("target/sluice.jar"), folder.resolve("sluice.jar"));
  }

  private void configure(String filter) throws IOException {
    Files.writeString(
        folder.resolve("application.yml"),
        "sluice.store: memory\n" + Routes.to(upstream).add("/orders", filter).yaml());
  }

  @Test
  void limitsARoute() throws IOException {
    configure("RateLimit=2/day");
    try (GatewayProcess gateway =
        new GatewayProcess(List.of(QUICKLY, "-jar", "sluice.jar"), folder, Map.of()).ready()) {
      assertThat(Crowd.run(3, 1, i -> gateway.http().get("/orders").status()))
          .containsExactly(200, 200, 429);
      assertThat(gateway.log()).contains("Warmed up").doesNotContain("WARN", "by-user");
    }
  }

  @Test
  void checkExitsWithOneAndNamesTheMistake() throws IOException {
    configure("RateLimit=2/fortnight");
    Command check =
        Command.run(
            folder,
            Map.of(),
            List.of(GatewayProcess.JAVA, QUICKLY, "-jar", "sluice.jar", "--check"));

    assertThat(check.status()).isOne();
    assertThat(check.output()).contains("Route 'orders'", "fortnight").doesNotContain("\tat ");
  }
}
