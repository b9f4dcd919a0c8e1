package dev.sluice.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextType;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.Resource;
import org.springframework.http.CacheControl;
import org.springframework.http.MediaType;
import org.springframework.http.MediaTypeFactory;
import org.springframework.web.reactive.function.server.HandlerFunction;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;

/**
 * Puts the console's files at {@code /sluice/} on the management port. They hold no data, so need
 * no token, and are read at the start, so that no event loop reads the jar.
 */
@ManagementContextConfiguration(value = ManagementContextType.CHILD, proxyBeanMethods = false)
final class ConsoleConfiguration {
  private static final String FOLDER = "/console/";
  private static final String POLICY =
      String.join(
          "; ",
          "default-src 'none'",
          "script-src 'self'",
          "style-src 'self'",
          "img-src 'self'",
          "connect-src 'self'",
          "base-uri 'none'",
          "form-action 'none'",
          "frame-ancestors 'none'",
          "require-trusted-types-for 'script'");

  @Bean
  RouterFunction<ServerResponse> console(ApplicationContext context) throws IOException {
    // Relative, so that it holds behind a proxy that adds a prefix.
    URI folder = URI.create("sluice/");
    RouterFunctions.Builder routes =
        RouterFunctions.route()
            .GET("/sluice", request -> ServerResponse.temporaryRedirect(folder).build());
    for (Resource file : context.getResources("classpath:console/**/*.*")) {
      String url = file.getURL().toString();
      String path = url.substring(url.lastIndexOf(FOLDER) + FOLDER.length());
      routes.GET("/sluice/" + (path.equals("index.html") ? "" : path), serve(file));
    }
    return routes.build();
  }

  private static HandlerFunction<ServerResponse> serve(Resource file) throws IOException {
    byte[] content = file.getContentAsByteArray();
    MediaType type = new MediaType(MediaTypeFactory.getMediaType(file).orElseThrow(), UTF_8);
    return request ->
        ServerResponse.ok()
            .contentType(type)
            .cacheControl(CacheControl.noCache())
            .header("Content-Security-Policy", POLICY)
            .header("X-Content-Type-Options", "nosniff")
            .header("X-Frame-Options", "DENY")
            .header("Referrer-Policy", "no-referrer")
            .bodyValue(content);
  }
}
