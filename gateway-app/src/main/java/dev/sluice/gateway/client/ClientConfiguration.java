package dev.sluice.gateway.client;

import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.Mode;
import io.netty.handler.codec.http2.Http2StreamChannel;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextType;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.web.server.Http2;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import reactor.netty.ConnectionObserver;
import reactor.netty.http.server.HttpRequestDecoderSpec;
import reactor.netty.http.server.HttpServer;

/**
 * Adds this package's handlers to Reactor Netty's pipelines:
 *
 * <pre>
 * socket - [TLS] - ClientConnection - HTTP/1.1 codec - Http1Requests - WebFlux
 *                                   \ HTTP/2 codec - each stream: Http2Request - WebFlux
 * </pre>
 *
 * The component scan applies it to the main port, and Actuator to the management port.
 */
@ManagementContextConfiguration(value = ManagementContextType.CHILD, proxyBeanMethods = false)
class ClientConfiguration {
  /** It has no order, so it runs after Boot's customizers and sees the limits that they set. */
  @Bean
  WebServerFactoryCustomizer<NettyReactiveWebServerFactory> clientHandlers(
      SluiceProperties properties, ApplicationContext context) {
    boolean isMainPort = context.getParent() == null;
    QuestionReader questions =
        isMainPort && properties.mode() == Mode.DECIDE
            ? new QuestionReader(properties.trustedProxies())
            : null;
    ClientTimeouts timeouts = new ClientTimeouts(properties.client());
    // As a default in the environment, it would also switch calls to https upstreams to HTTP/2.
    Http2 http2 = new Http2();
    http2.setEnabled(
        context.getEnvironment().getProperty("server.http2.enabled", Boolean.class, true));
    return factory -> {
      factory.setHttp2(http2);
      factory.addServerCustomizers(server -> withHandlers(server, timeouts, questions));
      if (questions != null) {
        factory.addServerCustomizers(server -> server.forwarded(QuestionReader::withScheme));
      }
    };
  }

  private static HttpServer withHandlers(
      HttpServer server, ClientTimeouts timeouts, @Nullable QuestionReader questions) {
    HttpRequestDecoderSpec limits = server.configuration().decoder();
    HeadCheck heads = new HeadCheck(limits.maxInitialLineLength(), limits.maxHeaderSize());
    return server
        // The codec's own refusal has no body, so its limit lies beyond that of the check.
        .http2Settings(http2 -> http2.maxHeaderListSize(2 * heads.maxBytes()))
        .doOnChannelInit(
            (observer, channel, address) ->
                ClientConnection.install(channel, timeouts, heads, questions))
        .childObserve(
            (connection, state) -> {
              if (state == ConnectionObserver.State.CONNECTED
                  && connection.channel() instanceof Http2StreamChannel stream) {
                stream.parent().pipeline().get(ClientConnection.class).addStream(stream);
              }
            });
  }
}
