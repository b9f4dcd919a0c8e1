package dev.sluice.internal.admin;

import static org.springframework.boot.actuate.endpoint.annotation.Selector.Match.ALL_REMAINING;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.http.RefusalException;
import java.util.List;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.http.ContentDisposition;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/**
 * {@code /actuator/sluice}. It serves only requests that {@link AdminAuthFilter} has authenticated,
 * so a port without that filter has no admin API.
 */
@WebEndpoint(id = AdminEndpoint.ID)
final class AdminEndpoint {
  static final String ID = "sluice";

  private final OperationTable operations;

  AdminEndpoint(List<AdminResource> resources) {
    this.operations = new OperationTable(resources);
  }

  // A selector makes Actuator map every path. Its value has lost encoded slashes, so is not used.
  @ReadOperation
  Mono<WebEndpointResponse<?>> read(@Selector(match = ALL_REMAINING) String[] path) {
    return respond("GET");
  }

  @WriteOperation
  Mono<WebEndpointResponse<?>> write(@Selector(match = ALL_REMAINING) String[] path) {
    return respond("POST");
  }

  @DeleteOperation
  Mono<WebEndpointResponse<?>> delete(@Selector(match = ALL_REMAINING) String[] path) {
    return respond("DELETE");
  }

  private Mono<WebEndpointResponse<?>> respond(String method) {
    return Mono.deferContextual(context -> Mono.justOrEmpty(AdminAuthFilter.authenticated(context)))
        .flatMap(
            call ->
                operations
                    .run(method, call.path(), call.exchange())
                    .flatMap(result -> response(result, call.exchange().getResponse()))
                    .defaultIfEmpty(
                        new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT)))
        .defaultIfEmpty(new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND))
        .onErrorMap(
            ConfigurationException.class,
            error -> RefusalException.badRequest(String.valueOf(error.getMessage())));
  }

  private static Mono<WebEndpointResponse<?>> response(Object result, ServerHttpResponse response) {
    if (result instanceof AdminResource.Download download) {
      // Actuator would encode a stream as one value. It leaves a committed response alone.
      response.getHeaders().setContentType(download.type());
      response
          .getHeaders()
          .setContentDisposition(
              ContentDisposition.attachment().filename(download.fileName()).build());
      return response
          .writeWith(download.chunks().map(response.bufferFactory()::wrap))
          .then(Mono.empty());
    }
    return Mono.just(
        new WebEndpointResponse<>(
            JsonMapper.shared().writeValueAsBytes(result), MediaType.APPLICATION_JSON));
  }
}
