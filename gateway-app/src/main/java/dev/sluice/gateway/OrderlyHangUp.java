package dev.sluice.gateway;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.CLIENT_RESPONSE_CONN_ATTR;

import io.netty.channel.Channel;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.channel.ChannelOperations;

/**
 * When a client hangs up, closes the upstream's connection on that connection's own event loop.
 * Gateway would do it from the client's. If the response is just ending, the connection can by then
 * be back in the pool, and somebody else's request gets 502.
 */
@Component
final class OrderlyHangUp implements GlobalFilter, Ordered {
  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    return chain
        .filter(exchange)
        .doOnCancel(
            () -> {
              if (exchange.getAttribute(CLIENT_RESPONSE_CONN_ATTR)
                  instanceof ChannelOperations<?, ?> upstream) {
                exchange.getAttributes().remove(CLIENT_RESPONSE_CONN_ATTR);
                dispose(upstream);
              }
            });
  }

  /** A response that has come whole has no event loop any more, but may hold unread buffers. */
  private static void dispose(ChannelOperations<?, ?> upstream) {
    Channel channel = upstream.channel();
    if (channel.isRegistered()) {
      channel.eventLoop().execute(upstream::dispose);
    } else {
      upstream.dispose();
    }
  }

  /** Just ahead of NettyWriteResponseFilter, so that it hears first. */
  @Override
  public int getOrder() {
    return -2;
  }
}
