package dev.sluice.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.LimitStatus;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.http.LlmRoutes;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.llm.Estimate;
import dev.sluice.ratelimit.RateLimitHeaders.PolicyStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** What a refused client gets: the standard 429, or what the option {@code rejection} says. */
record Rejection(
    HttpStatusCode status,
    @Nullable String contentType,
    @Nullable String body,
    Cache<Cause, Rendered> rendered) {
  /** All that a response depends on. A flood has few different ones, so they are cached. */
  private record Cause(boolean banned, Limit limit, long seconds, List<String> policies) {}

  @SuppressWarnings("ArrayRecordComponent")
  private record Rendered(Problem problem, String contentType, byte[] body) {}

  private static final int MAX_RENDERED = 256;
  private static final String TYPES = "https://iana.org/assignments/http-problem-types#";

  static Rejection read(Arguments arguments) {
    long status = arguments.get("rejection.status", "429", text -> Values.number(text, 200, 599));
    return new Rejection(
        HttpStatusCode.valueOf((int) status),
        arguments.optional("rejection.content-type", Rejection::mediaType).orElse(null),
        arguments.optional("rejection.body", text -> text).orElse(null),
        Caches.newBuilder().maximumSize(MAX_RENDERED).build());
  }

  private static String mediaType(String text) {
    try {
      return MediaType.parseMediaType(text).toString();
    } catch (InvalidMediaTypeException e) {
      throw new ConfigurationException(
          "'" + text + "' is not a media type such as application/json.");
    }
  }

  Mono<Void> send(
      ServerWebExchange exchange,
      boolean banned,
      List<PolicyStatus> violated,
      @Nullable Estimate estimate) {
    LimitStatus longest = RateLimitHeaders.tightest(violated);
    long seconds =
        longest.resetInMicros() == LimitStatus.NEVER ? 0 : Time.seconds(longest.resetInMicros());
    List<String> policies = new ArrayList<>(violated.size());
    violated.forEach(policy -> policies.add(policy.name()));
    Cause cause = new Cause(banned, longest.limit(), seconds, policies);
    Rendered document =
        LlmRoutes.include(exchange)
            ? renderForSdks(cause, longest, estimate, exchange)
            : rendered.get(cause, known -> render(problem(known, null, 0)));
    return document.problem.writeTo(exchange, document.contentType, document.body);
  }

  private Rendered renderForSdks(
      Cause cause, LimitStatus longest, @Nullable Estimate estimate, ServerWebExchange exchange) {
    if (cause.seconds > 0) {
      long millis = (longest.resetInMicros() + Time.MILLISECOND - 1) / Time.MILLISECOND;
      exchange.getResponse().getHeaders().set(LlmRoutes.RETRY_AFTER_MS, Long.toString(millis));
    }
    return render(LlmRoutes.withError(problem(cause, estimate, longest.remaining())));
  }

  private Rendered render(Problem problem) {
    String defaultType =
        body == null ? MediaType.APPLICATION_PROBLEM_JSON_VALUE : "text/plain;charset=UTF-8";
    return new Rendered(
        problem,
        requireNonNullElse(contentType, defaultType),
        body == null ? problem.document() : body.getBytes(UTF_8));
  }

  private Problem problem(Cause cause, @Nullable Estimate estimate, long remaining) {
    long seconds = cause.seconds;
    Map<String, Object> members = Map.of("violated-policies", cause.policies);
    if (cause.banned) {
      String detail = "Too many requests were refused. Try again in " + seconds + " s.";
      return new Problem(
          status,
          TYPES + "abnormal-usage-detected",
          "Abnormal usage detected",
          detail,
          seconds,
          members);
    }
    String detail = estimate == null ? detail(cause) : tokenDetail(cause, estimate, remaining);
    return new Problem(
        status, TYPES + "quota-exceeded", "Quota exceeded", detail, seconds, members);
  }

  private static String detail(Cause cause) {
    return cause.seconds == 0
        ? "The limit of "
            + cause.limit
            + " has no room for this request, and waiting will not help."
        : "The limit of " + cause.limit + " is used up. Try again in " + cause.seconds + " s.";
  }

  /** If a smaller request could pass, it says how to make one. */
  private static String tokenDetail(Cause cause, Estimate estimate, long remaining) {
    if (cause.seconds == 0) {
      long burst = cause.limit.burst();
      return detail(cause)
          + (burst == 0 ? "" : " It allows " + burst + " tokens at once. " + estimate.advice());
    }
    String state =
        remaining == 0
            ? detail(cause)
            : "The limit of "
                + cause.limit
                + " has only "
                + remaining
                + " tokens left. Try again in "
                + cause.seconds
                + " s. "
                + estimate.advice();
    return state + " Calls that are still running give back the tokens that they do not use.";
  }
}
