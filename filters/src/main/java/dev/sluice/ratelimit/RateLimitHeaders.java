package dev.sluice.ratelimit;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.internal.config.SluiceProperties.HeaderStyle;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.springframework.http.HttpHeaders;

/** Writes the limits' status in the IETF draft's fields and in the X-RateLimit-* headers. */
final class RateLimitHeaders {
  /**
   * A limit's status under its policy name, such as {@code per_min}, which is unique in a response.
   */
  record PolicyStatus(String name, LimitStatus status) {}

  private static final String POLICY = "RateLimit-Policy";
  private static final String STATE = "RateLimit";
  private static final String LIMIT = "X-RateLimit-Limit";
  private static final String REMAINING = "X-RateLimit-Remaining";
  private static final String RESET = "X-RateLimit-Reset";

  /** Of limits that admit, the one with least left; of those that refuse, the longest wait. */
  private static final Comparator<LimitStatus> TIGHTEST_FIRST =
      Comparator.comparingLong((LimitStatus status) -> status.exceeded() ? 0 : status.remaining())
          .thenComparingLong(status -> -status.resetInMicros());

  private final boolean ietf;
  private final boolean xHeaders;
  private final String exposed;
  private final Time time;

  RateLimitHeaders(Set<HeaderStyle> styles, Time time) {
    this.ietf = styles.contains(HeaderStyle.IETF);
    this.xHeaders = styles.contains(HeaderStyle.X);
    this.time = time;
    this.exposed =
        (ietf ? String.join(", ", POLICY, STATE, "") : "")
            + (xHeaders ? String.join(", ", LIMIT, REMAINING, RESET, "") : "")
            + HttpHeaders.RETRY_AFTER;
  }

  static LimitStatus tightest(List<PolicyStatus> policies) {
    LimitStatus tightest = policies.get(0).status();
    for (PolicyStatus policy : policies) {
      if (TIGHTEST_FIRST.compare(policy.status(), tightest) < 0) {
        tightest = policy.status();
      }
    }
    return tightest;
  }

  void write(List<PolicyStatus> policies, HttpHeaders headers) {
    if (policies.isEmpty()) {
      return;
    }
    if (ietf) {
      writeIetf(policies, headers);
    }
    if (xHeaders) {
      writeXHeaders(tightest(policies), headers);
    }
    append(headers, HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
  }

  /** Draft 11 reads r and t, draft 12 reads a and w. */
  private static void writeIetf(List<PolicyStatus> policies, HttpHeaders headers) {
    StringBuilder policyField = new StringBuilder(48);
    StringBuilder stateField = new StringBuilder(64);
    for (PolicyStatus policy : policies) {
      LimitStatus status = policy.status();
      item(policyField, policy).append(";q=").append(status.limit().count());
      policyField.append(";w=").append(Time.seconds(status.limit().period().micros()));
      if (status.resetInMicros() == LimitStatus.NEVER) {
        item(stateField, policy).append(";r=0;a=0");
      } else {
        long seconds = Time.seconds(status.resetInMicros());
        item(stateField, policy)
            .append(";r=")
            .append(status.remaining())
            .append(";t=")
            .append(seconds);
        stateField.append(";a=").append(status.remaining()).append(";w=").append(seconds);
      }
    }
    append(headers, POLICY, policyField.toString());
    append(headers, STATE, stateField.toString());
  }

  private static StringBuilder item(StringBuilder list, PolicyStatus policy) {
    return list.append(list.isEmpty() ? "\"" : ", \"").append(policy.name()).append('"');
  }

  private void writeXHeaders(LimitStatus status, HttpHeaders headers) {
    headers.set(LIMIT, Long.toString(status.limit().burst()));
    headers.set(REMAINING, Long.toString(status.remaining()));
    if (status.resetInMicros() == LimitStatus.NEVER) {
      headers.remove(RESET);
    } else {
      long resetAt = time.epochMicros() + status.resetInMicros();
      headers.set(RESET, Long.toString(Time.seconds(resetAt)));
    }
  }

  /** Adds to a list field in one line, since many clients read only the first. */
  private static void append(HttpHeaders headers, String name, String items) {
    List<String> existing = headers.get(name);
    headers.set(name, existing == null ? items : String.join(", ", existing) + ", " + items);
  }
}
