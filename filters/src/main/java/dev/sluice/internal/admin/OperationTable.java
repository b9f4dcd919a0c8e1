package dev.sluice.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.internal.admin.AdminResource.Operation;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.UriUtils;
import reactor.core.publisher.Mono;

/** Finds the operation for a method and path, by the signatures of {@link AdminResource}. */
final class OperationTable {
  private record Entry(
      String method, List<String> template, List<String> parameters, Operation operation) {

    /** The values of the template's variables, or null if the path does not match. */
    @Nullable Map<String, String> match(List<String> path) {
      Map<String, String> variables = new HashMap<>();
      for (int i = 0; i < template.size() && i < path.size(); i++) {
        String word = template.get(i);
        if (word.equals(AdminRequest.NAME)) {
          variables.put(word, String.join("/", path.subList(i, path.size())));
          return variables;
        }
        if (Character.isUpperCase(word.charAt(0))) {
          variables.put(word, path.get(i));
        } else if (!word.equals(path.get(i))) {
          return null;
        }
      }
      return path.size() == template.size() ? variables : null;
    }
  }

  private final Map<String, Entry> entries = new TreeMap<>();

  OperationTable(List<AdminResource> resources) {
    resources.forEach(resource -> resource.operations().forEach(this::add));
  }

  private void add(String signature, Operation operation) {
    List<String> words = List.of(signature.split("[?&]"));
    List<String> target = List.of(words.get(0).split("[ /]"));
    entries.put(words.get(0), new Entry(target.get(0), tail(target), tail(words), operation));
  }

  /** {@code path} is what follows the endpoint's own path. */
  Mono<?> run(String method, PathContainer path, ServerWebExchange exchange) {
    List<String> segments =
        path.elements().stream()
            .filter(PathContainer.PathSegment.class::isInstance)
            .map(segment -> decode(segment.value()))
            .toList();
    for (Entry entry : entries.values()) {
      Map<String, String> variables = entry.method.equals(method) ? entry.match(segments) : null;
      if (variables != null) {
        AdminRequest request = new AdminRequest(exchange, variables, entry.parameters);
        Mono<?> result = entry.operation.run(request);
        return method.equals("GET")
            ? result
            : result.onErrorMap(
                StoreUnavailableException.class, failure -> ofWrite(failure, entry, request));
      }
    }
    throw AdminRequest.notFound("Use one of: " + String.join(", ", entries.keySet()) + ".");
  }

  /** A 503 says that nothing has changed, so a write that may hold gets 504. */
  private static RuntimeException ofWrite(
      StoreUnavailableException failure, Entry entry, AdminRequest request) {
    if (!failure.mayHaveRun() && !request.hasWritten()) {
      return failure;
    }
    request.log("the store did not confirm", entry.method + " " + String.join("/", entry.template));
    return new RefusalException(
        Problem.outcomeUnknown(
            "The store did not confirm the change. It may have taken effect: read the state before"
                + " you try again."));
  }

  /** Unlike Spring's matching, this keeps a semicolon and what follows it. */
  private static String decode(String segment) {
    String text = UriUtils.decode(segment, UTF_8);
    if (text.indexOf('\uFFFD') >= 0) {
      throw RefusalException.badRequest("The path is not percent-encoded UTF-8.");
    }
    return text;
  }

  private static List<String> tail(List<String> words) {
    return words.subList(1, words.size());
  }
}
