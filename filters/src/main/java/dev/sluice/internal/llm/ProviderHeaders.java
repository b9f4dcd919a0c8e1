package dev.sluice.internal.llm;

import dev.sluice.internal.http.Requests;
import dev.sluice.internal.key.ApiKeyHeaders;
import dev.sluice.internal.transport.UpstreamRequest;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.web.server.ServerWebExchange;
import reactor.netty.http.server.HttpServerRequest;

/** Keeps the client's account with the gateway apart from the gateway's with the provider. */
final class ProviderHeaders {
  /** Where the SDKs of OpenAI, Anthropic, Gemini and Azure send their keys. */
  private static final List<String> KEYS =
      List.of("Authorization", ApiKeyHeaders.API_KEY, ApiKeyHeaders.GOOGLE_API_KEY, "Api-Key");

  private static final List<String> CREDENTIALS =
      Stream.concat(KEYS.stream(), Stream.of("Cookie")).toList();

  private static final Pattern RATE_LIMIT =
      Pattern.compile("(x-|anthropic-)?ratelimit|anthropic-.*-tokens-", Pattern.CASE_INSENSITIVE);

  private ProviderHeaders() {}

  /**
   * Removes a key of Sluice's. If the route has added the provider's key, it removes the client's
   * other credentials too, such as a JWT. Otherwise they may be meant for the provider, and stay.
   */
  static UpstreamRequest withoutClientsKeys(ServerWebExchange exchange, UpstreamRequest request) {
    HttpHeaders outgoing = request.headers();
    HttpServerRequest wire = Requests.onTheWire(exchange.getRequest());
    Set<String> clients = new HashSet<>();
    CREDENTIALS.forEach(
        name -> clients.addAll((wire == null ? outgoing : wire.requestHeaders()).getAll(name)));
    boolean routeAddsKey =
        KEYS.stream().anyMatch(name -> !clients.containsAll(outgoing.getAll(name)));
    for (String name : routeAddsKey ? CREDENTIALS : ApiKeyHeaders.carryingKey(exchange)) {
      outgoing.set(
          name, outgoing.getAll(name).stream().filter(value -> !clients.contains(value)).toList());
    }
    KEYS.forEach(name -> outgoing.getAll(name).forEach(clients::remove));
    return request.target().contains("key=")
        ? request.withTarget(withoutKeys(request.target(), clients))
        : request;
  }

  /** Gemini also takes a key in the query, so a client may have repeated it there. */
  private static String withoutKeys(String target, Set<String> credentials) {
    String[] halves = target.split("\\?", 2);
    if (halves.length == 1) {
      return target;
    }
    Set<String> parameters =
        credentials.stream()
            .map(value -> "key=" + value.substring(value.lastIndexOf(' ') + 1))
            .collect(Collectors.toSet());
    String query =
        Stream.of(halves[1].split("&", -1))
            .filter(parameter -> !parameters.contains(parameter))
            .collect(Collectors.joining("&"));
    return query.isEmpty() ? halves[0] : halves[0] + "?" + query;
  }

  /** They describe the account that all clients share. {@code Retry-After} stays. */
  static void removeRateLimits(HttpHeaders response) {
    for (String name : response.names().toArray(String[]::new)) {
      if (RATE_LIMIT.matcher(name).lookingAt()) {
        response.remove(name);
      }
    }
  }
}
