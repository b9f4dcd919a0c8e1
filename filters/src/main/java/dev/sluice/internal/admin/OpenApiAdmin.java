package dev.sluice.internal.admin;

import java.io.IOException;
import java.util.Map;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.MediaType;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Serves the admin API's OpenAPI document. */
final class OpenApiAdmin implements AdminResource {
  private static final String FILE = "openapi.yaml";

  private final Download document;

  OpenApiAdmin() throws IOException {
    byte[] yaml = new ClassPathResource("dev/sluice/admin/" + FILE).getContentAsByteArray();
    document = new Download(MediaType.APPLICATION_YAML, FILE, Flux.just(yaml));
  }

  @Override
  public Map<String, Operation> operations() {
    return Map.of("GET " + FILE, request -> Mono.just(document));
  }
}
