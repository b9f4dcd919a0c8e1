package dev.sluice.gateway.client;

import dev.sluice.core.internal.config.Time;
import dev.sluice.gateway.decide.Protocol;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.Mode;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.http.ReservedHeaders;
import java.util.regex.Pattern;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * Acts before routing. It answers for a {@link RefusedHead}, refuses a question that was not read
 * as one and paths that an upstream might resolve to others, and strips the headers that only the
 * gateway may set.
 */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
final class RequestHygiene implements WebFilter {
  /** A dot segment, or one that is empty but for parameters, as the laxest upstream reads them. */
  private static final Pattern AMBIGUOUS =
      Pattern.compile(
          "(?:/|%2f|%5c)(?:\\.|%2e){1,2}(?:%20)*+(?:$|[/;]|%2f|%5c|%3b|%[01])|/[/;]",
          Pattern.CASE_INSENSITIVE);

  private static final Problem REFUSAL =
      Problem.of(
          HttpStatus.BAD_REQUEST,
          "The path has a dot segment or a doubled slash. Send its plain form.");

  private static final Problem NOT_DECIDING =
      Problem.of(
          HttpStatus.FORBIDDEN,
          "This gateway forwards requests. To ask it about them, set sluice.mode: decide.");
  private static final Problem NO_QUESTION =
      Problem.of(
          HttpStatus.BAD_REQUEST,
          "A question must come from an address in sluice.trusted-proxies, and name its request in"
              + " X-Forwarded-Uri or X-Original-URI.");

  private final Problem misdirectedQuestion;
  private final Refusals headRefusals;
  private final Refusals pathRefusals;

  RequestHygiene(SluiceProperties properties, Time time) {
    this.misdirectedQuestion = properties.mode() == Mode.DECIDE ? NO_QUESTION : NOT_DECIDING;
    this.headRefusals = new Refusals("-", "head", time);
    this.pathRefusals = new Refusals("-", "path", time);
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    Problem badHead = RefusedHead.problemOf(exchange.getRequest());
    if (badHead != null) {
      // The detail may quote the request, which is not for the log.
      return headRefusals.send(exchange, badHead, badHead::title, "-");
    }
    String path = exchange.getRequest().getPath().value();
    if (Protocol.isReserved(path)) {
      return pathRefusals.send(exchange, misdirectedQuestion, misdirectedQuestion::detail, "-");
    }
    if (isAmbiguous(path) && !isForManagement(exchange)) {
      return pathRefusals.send(exchange, REFUSAL, () -> "no dot segments or doubled slashes", "-");
    }
    return chain.filter(ReservedHeaders.strip(exchange));
  }

  /** That port forwards nothing, and a consumer's id in its paths is any text. */
  private static boolean isForManagement(ServerWebExchange exchange) {
    return WebServerApplicationContext.hasServerNamespace(
        exchange.getApplicationContext(), "management");
  }

  private static boolean isAmbiguous(String path) {
    boolean isPlain =
        path.indexOf('%') < 0
            && path.indexOf(';') < 0
            && !path.contains("/.")
            && !path.contains("//");
    return !isPlain && AMBIGUOUS.matcher(path).find();
  }
}
