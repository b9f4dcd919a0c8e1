package dev.sluice.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.config.Arguments;
import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.Time;
import dev.sluice.config.Values;
import dev.sluice.http.Problem;
import dev.sluice.ratelimit.Bill.Line;
import dev.sluice.ratelimit.Decision.Reading;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/** What a refused client gets: the standard 429, or what the option {@code rejection} says. */
record Rejection(HttpStatusCode status, @Nullable String contentType, @Nullable String body) {
  private static final String TYPES = "https://iana.org/assignments/http-problem-types#";

  static Rejection read(Arguments arguments) {
    long status = arguments.get("rejection.status", "429", text -> Values.number(text, 200, 599));
    return new Rejection(
        HttpStatusCode.valueOf((int) status),
        arguments.optional("rejection.content-type", Rejection::mediaType).orElse(null),
        arguments.optional("rejection.body", text -> text).orElse(null));
  }

  private static String mediaType(String text) {
    try {
      return MediaType.parseMediaType(text).toString();
    } catch (InvalidMediaTypeException e) {
      throw new ConfigurationMistake(
          "'" + text + "' is not a media type such as application/json.");
    }
  }

  Mono<Void> send(ServerHttpResponse response, Decision decision, List<Line> violated) {
    Problem problem = problem(decision, violated);
    if (body == null && contentType == null) {
      return problem.writeTo(response);
    }
    return problem.writeTo(
        response,
        requireNonNullElse(contentType, "text/plain;charset=UTF-8"),
        body == null ? problem.document() : body.getBytes(UTF_8));
  }

  private Problem problem(Decision decision, List<Line> violated) {
    Reading longest = RateLimitHeaders.tightest(violated);
    long seconds = longest.resetIn() == Reading.NEVER ? 0 : Time.seconds(longest.resetIn());
    Map<String, Object> members =
        Map.of("violated-policies", violated.stream().map(Line::policy).toList());
    if (decision.verdict() == Decision.Verdict.BANNED) {
      String detail = "Too many requests were refused. Try again in " + seconds + " s.";
      return new Problem(
          status,
          TYPES + "abnormal-usage-detected",
          "Abnormal usage detected",
          detail,
          seconds,
          members);
    }
    String detail =
        seconds == 0
            ? "The limit of "
                + longest.limit()
                + " has no room for this request, and waiting will not help."
            : "The limit of " + longest.limit() + " is used up. Try again in " + seconds + " s.";
    return new Problem(
        status, TYPES + "quota-exceeded", "Quota exceeded", detail, seconds, members);
  }
}
