package dev.sluice.ratelimit;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.HttpValues;
import dev.sluice.internal.llm.StatedCost;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;

/**
 * The options {@code settle} and {@code refund}: what a request really cost, once it is answered.
 *
 * @param header the upstream's header that says so, if any
 * @param body the place in the upstream's JSON that says so, if any
 * @param refundedStatuses the statuses that cost nothing
 */
record Settlement(
    @Nullable String header, @Nullable StatedCost body, Set<Integer> refundedStatuses) {
  private static final Pattern HEADER = Pattern.compile("(?i)header\\s*:\\s*([\\w.-]+)");
  private static final Pattern BODY = Pattern.compile("(?i)body\\s*:\\s*(/.*)");

  static Settlement read(Arguments arguments) {
    Set<Integer> refunded = arguments.list("refund", HttpValues::statuses).orElse(Set.of());
    return arguments
        .optional("settle", text -> parse(text, refunded))
        .orElse(new Settlement(null, null, refunded));
  }

  private static Settlement parse(String text, Set<Integer> refunded) {
    Matcher header = HEADER.matcher(text);
    if (header.matches()) {
      return new Settlement(header.group(1), null, refunded);
    }
    Matcher body = BODY.matcher(text);
    if (body.matches()) {
      return new Settlement(null, new StatedCost(body.group(1)), refunded);
    }
    throw new ConfigurationException(
        "write 'header:NAME', the response header that has the real cost, or 'body:/pointer', its"
            + " place in a JSON response.");
  }

  boolean isEnabled() {
    return statesCost() || !refundedStatuses.isEmpty();
  }

  boolean refunds(ServerHttpResponse response) {
    HttpStatusCode status = response.getStatusCode();
    return status != null && refundedStatuses.contains(status.value());
  }

  /** Whether the response says what the request cost. */
  boolean statesCost() {
    return header != null || body != null;
  }

  /** Without a number in the header, the reserved cost stands. */
  long costOf(ServerHttpResponse response, long reserved) {
    long stated = header == null ? -1 : Cost.parseTokens(response.getHeaders().getFirst(header));
    return stated < 0 ? reserved : stated;
  }
}
