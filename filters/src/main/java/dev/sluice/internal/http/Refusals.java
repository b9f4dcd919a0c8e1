package dev.sluice.internal.http;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.async.IntervalGate;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.core.internal.config.Time;
import java.security.Principal;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Answers for one filter of one route, and logs a sample: a line in ten seconds at most. */
public final class Refusals {
  private static final Logger log = LoggerFactory.getLogger(Refusals.class);
  private static final long LOG_INTERVAL_MICROS = 10 * Time.SECOND;

  private static final String REFUSED = Refusals.class.getName();

  private final String routeId;
  private final String filter;
  private final Time time;
  private final Listener listener;
  private final IntervalGate logGate = new IntervalGate(LOG_INTERVAL_MICROS);
  private final LongAdder sinceLastLine = new LongAdder();

  /** Is told of each problem that is sent. */
  public interface Listener {
    void onRefusal(ServerWebExchange exchange, Problem problem, Object key);
  }

  public Refusals(String routeId, String filter, Time time) {
    this(routeId, filter, time, (exchange, problem, key) -> {});
  }

  public Refusals(String routeId, String filter, Time time, Listener listener) {
    this.listener = listener;
    this.routeId = routeId;
    this.filter = filter;
    this.time = time;
  }

  /**
   * Answers the {@link RefusalException}, or the failure of the store, that {@code work} may end
   * in.
   */
  public Mono<Void> answering(ServerWebExchange exchange, Mono<Void> work) {
    return work.onErrorResume(failure -> answer(exchange, failure, "-"));
  }

  /** The same for work on a key, which the log then shows. */
  public <K> Mono<Void> answering(
      ServerWebExchange exchange, Mono<K> key, Function<K, Mono<Void>> work) {
    return answering(
        exchange,
        key.flatMap(
            found -> work.apply(found).onErrorResume(failure -> answer(exchange, failure, found))));
  }

  private Mono<Void> answer(ServerWebExchange exchange, Throwable failure, Object key) {
    if (failure instanceof RefusalException refusal) {
      return send(exchange, refusal.problem(), refusal::getMessage, key);
    }
    if (failure instanceof StoreUnavailableException outage) {
      return send(
          exchange,
          Problem.unavailable("The gateway's store is unavailable. " + outage.advice()),
          outage::getMessage,
          key);
    }
    return Mono.error(failure);
  }

  /** Whether this is a failure that {@link #answering} answers. */
  public static boolean answers(Throwable failure) {
    return failure instanceof RefusalException || failure instanceof StoreUnavailableException;
  }

  public Mono<Void> send(
      ServerWebExchange exchange, Problem problem, Supplier<?> rule, Object key) {
    // The rule may be an exception's text, which can quote the request. The detail cannot leak more
    // than the client is told.
    note(exchange, problem::detail);
    listener.onRefusal(exchange, problem, key);
    // A principal's own text may hold its claims.
    log(problem.status(), rule, key instanceof Principal user ? user.getName() : key);
    ServerWebExchangeUtils.reset(
        exchange); // drops the headers of an upstream whose response failed
    return problem.writeTo(exchange);
  }

  /** Reports a refusal that the filter answers itself. */
  public void report(ServerWebExchange exchange, Object answer, Supplier<?> rule, Object key) {
    note(exchange, rule);
    log(answer, rule, key);
  }

  /** Whether the request has been refused, by {@link #send} or {@link #report}. */
  public static boolean isRefused(ServerWebExchange exchange) {
    return exchange.getAttribute(REFUSED) != null;
  }

  private void note(ServerWebExchange exchange, Supplier<?> rule) {
    exchange.getAttributes().put(REFUSED, true);
    RequestNotes.noteRefusal(exchange, filter, rule);
  }

  /** The arguments are turned into text only for the few refusals that are logged. */
  public void log(Object answer, Supplier<?> rule, Object key) {
    sinceLastLine.increment();
    if (logGate.tryPass(time.micros())) {
      long count = sinceLastLine.sumThenReset();
      OffLoop.run(
          () ->
              log.info(
                  "Refused with {}: route={} filter={} rule={} key={} refusals={}",
                  answer,
                  routeId,
                  filter,
                  quoted(rule.get()),
                  quoted(key),
                  count));
    }
  }

  private static String quoted(@Nullable Object text) {
    return '"'
        + StringEscapeUtils.escapeJava(StringUtils.truncate(String.valueOf(text), 200))
        + '"';
  }
}
