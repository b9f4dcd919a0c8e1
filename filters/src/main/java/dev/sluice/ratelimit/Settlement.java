package dev.sluice.ratelimit;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.HttpValues;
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
 * @param refundedStatuses the statuses that cost nothing
 */
record Settlement(@Nullable String header, Set<Integer> refundedStatuses) {
  private static final Pattern HEADER = Pattern.compile("(?i)header\\s*:\\s*([\\w.-]+)");

  static Settlement read(Arguments arguments) {
    return new Settlement(
        arguments.optional("settle", Settlement::parseHeader).orElse(null),
        arguments.list("refund", HttpValues::statuses).orElse(Set.of()));
  }

  private static String parseHeader(String text) {
    Matcher form = HEADER.matcher(text);
    if (!form.matches()) {
      throw new ConfigurationException(
          "write 'header:NAME', the response header that has the real cost.");
    }
    return form.group(1);
  }

  boolean isEnabled() {
    return header != null || !refundedStatuses.isEmpty();
  }

  boolean refunds(ServerHttpResponse response) {
    HttpStatusCode status = response.getStatusCode();
    return status != null && refundedStatuses.contains(status.value());
  }

  /** Whether the response says what the request cost. */
  boolean statesCost() {
    return header != null;
  }

  /** Without a number in the header, the reserved cost stands. */
  long costOf(ServerHttpResponse response, long reserved) {
    long stated = header == null ? -1 : Cost.parseTokens(response.getHeaders().getFirst(header));
    return stated < 0 ? reserved : stated;
  }
}
