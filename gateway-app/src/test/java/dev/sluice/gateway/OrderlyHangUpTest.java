package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.CLIENT_RESPONSE_CONN_ATTR;

import org.junit.jupiter.api.Test;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;
import org.springframework.mock.web.server.MockServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.http.client.HttpClient;

class OrderlyHangUpTest extends ServiceTest {
  @Test
  void releasesAResponseThatHasComeWholeAndWasNotRead() {
    ChannelOperations<?, ?> response =
        HttpClient.create()
            .get()
            .uri(upstream.url() + "/whole?size=100")
            .responseConnection(
                (head, connection) -> {
                  // Or a body that comes after its head would stay in the socket.
                  connection.channel().config().setAutoRead(true);
                  return Mono.just((ChannelOperations<?, ?>) connection);
                })
            .blockLast();
    await().until(() -> !response.channel().isRegistered());
    assertThat(response.isInboundDisposed()).isFalse();
    MockServerWebExchange exchange = MockServerWebExchange.from(MockServerHttpRequest.get("/"));
    exchange.getAttributes().put(CLIENT_RESPONSE_CONN_ATTR, response);

    new OrderlyHangUp().filter(exchange, same -> Mono.never()).subscribe().dispose();

    await().until(response::isInboundDisposed);
  }
}
