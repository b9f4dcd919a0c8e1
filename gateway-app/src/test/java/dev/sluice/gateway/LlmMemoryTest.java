package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.RawClient;
import dev.sluice.testkit.RawUpstream;
import dev.sluice.testkit.Routes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Token budgets in a gateway with a heap of 160 MB, which ends if it runs out. */
class LlmMemoryTest extends ServiceTest {
  @AutoClose
  private final RawUpstream provider =
      RawUpstream.start(
          request -> {
            if (request.target().endsWith("/embeddings")) {
              request.pause(1_200);
              request.write(RawUpstream.ok("{}"));
            } else {
              request.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n");
            }
          });

  @AutoClose
  private final GatewayProcess gateway =
      new GatewayProcess(
              GatewayProcess.program(SluiceApplication.class, "160m"),
              Routes.to(provider.url())
                  .add(
                      "/v1/**",
                      limit("1000000/day", "cost: llm-tokens"),
                      Routes.filter("ConcurrencyLimit", "max: 100"))
                  .yaml(),
              MEMORY,
              Map.of("spring.cloud.gateway.server.webflux.httpclient.response-timeout", "1s"))
          .ready();

  /** An image makes it exactly so long. */
  private static String prompt(int megabytes) {
    String template = "{\"stream\":true,\"messages\":[{\"image_url\":{\"url\":\"data:%s\"}}]}";
    return template.formatted("A".repeat(megabytes * 1024 * 1024 - template.length() + 2));
  }

  @Test
  void openStreamsDoNotKeepTheirPrompts() throws IOException {
    String prompt = prompt(32);
    List<RawClient> streams = new ArrayList<>();
    try {
      for (int i = 0; i < 5; i++) {
        RawClient stream = new RawClient(gateway.url());
        streams.add(stream);
        stream
            .send("POST", "/v1/chat/completions", "Content-Length: " + prompt.length())
            .write(prompt);

        assertThat(stream.readStatus()).isEqualTo(200);
      }
    } finally {
      for (RawClient stream : streams) {
        stream.close();
      }
    }
  }

  @Test
  void theProviderMayOutlastTheGatewaysResponseTimeout() {
    Http.Reply reply = gateway.http().post("/v1/embeddings", "{}");

    assertThat(reply.status()).isEqualTo(200);
  }
}
