package dev.sluice.internal.admin;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.http.RefusalException;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.MediaType;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A bean that adds operations to the admin API. */
public interface AdminResource {
  /**
   * By method, path and the parameters that they take, such as {@code GET locks} or {@code DELETE
   * locks/NAME?key&id}. A word in capitals is a variable for one segment; {@code NAME} takes all
   * that are left.
   */
  Map<String, Operation> operations();

  /** The view of a filter, if these are the settings of one of this capability's. */
  default Optional<FilterView> describe(Object settings) {
    return Optional.empty();
  }

  /**
   * Returns the response's JSON value, a {@link Download}, or nothing for 204. It refuses with a
   * {@link RefusalException}, or a {@link ConfigurationException} for 400.
   */
  interface Operation {
    Mono<?> run(AdminRequest request);
  }

  /** A file that is sent as it is produced. An error after its first chunk aborts the response. */
  record Download(MediaType type, String fileName, Flux<byte[]> chunks) {}
}
