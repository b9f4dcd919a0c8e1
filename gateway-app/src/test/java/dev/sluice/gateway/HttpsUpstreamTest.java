package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.RawClient;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TcpServer;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Map;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;
import reactor.netty.tcp.SslProvider;

/** An upstream that offers HTTP/2 over TLS, with a private CA, as nginx often does. */
class HttpsUpstreamTest extends ServiceTest {
  private static final String TRUSTED =
      "spring.cloud.gateway.server.webflux.httpclient.ssl.trusted-x509-certificates";

  /** Ends a body that has no length by TLS's close_notify alone, and leaves the socket open. */
  private static TcpServer endingWithCloseNotify(Certificate certificate) throws IOException {
    SslContext tls =
        SslContextBuilder.forServer(certificate.pem().toFile(), certificate.key().toFile())
            .sslProvider(io.netty.handler.ssl.SslProvider.JDK)
            .build();
    SSLSocketFactory sockets = ((JdkSslContext) tls).context().getSocketFactory();
    TcpServer server = new TcpServer("lingering");
    server.start(
        socket -> {
          Socket secure = sockets.createSocket(socket, null, false);
          secure.getInputStream().readNBytes(1);
          secure.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\nwhole".getBytes(UTF_8));
          secure.shutdownOutput();
          socket.getInputStream().readAllBytes();
        });
    return server;
  }

  @Test
  void isVerifiedAndServesRequestsAndWebSockets(@TempDir Path folder)
      throws IOException, GeneralSecurityException {
    Certificate certificate = Certificate.create(folder, "upstream");
    SslProvider.GenericSslContextSpec<?> tls =
        Http2SslContextSpec.forServer(certificate.pem().toFile(), certificate.key().toFile());
    DisposableServer server =
        HttpServer.create()
            .host("127.0.0.1")
            .protocol(HttpProtocol.H2, HttpProtocol.HTTP11)
            .secure(spec -> spec.sslContext(tls))
            .route(
                routes ->
                    routes
                        .ws(
                            "/tls/socket",
                            (in, out) -> out.sendString(Mono.just("hi")).neverComplete())
                        .get(
                            "/tls/x",
                            (request, response) ->
                                response.sendString(Mono.just(request.protocol()))))
            .bindNow();
    TcpServer lingering = endingWithCloseNotify(certificate);
    Routes routes =
        Routes.to("https://127.0.0.1:" + server.port())
            .add("/tls/**")
            .addTo("https://127.0.0.1:" + lingering.port(), "/lingering/**")
            .addTo("https://localhost:" + server.port(), "/wrong-name/**");
    try (lingering;
        GatewayProcess gateway =
            launch(routes, MEMORY, Map.of(TRUSTED, certificate.pem().toString())).ready();
        RawClient socket = new RawClient(gateway.url())) {
      assertThat(Crowd.run(8, 1, i -> gateway.http().get("/tls/x").text()))
          .containsOnly("HTTP/1.1");
      assertThat(gateway.http().get("/wrong-name/x").text()).contains("TLS handshake");
      assertThat(gateway.http().get("/lingering/x").text()).isEqualTo("whole");
      socket.send(
          "GET",
          "/tls/socket",
          "Connection: Upgrade",
          "Upgrade: websocket",
          "Sec-WebSocket-Version: 13",
          "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==");
      assertThat(socket.readStatus()).isEqualTo(101);
    } finally {
      server.disposeNow();
    }
  }
}
