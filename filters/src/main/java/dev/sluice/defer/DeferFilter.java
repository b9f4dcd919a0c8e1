package dev.sluice.defer;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.http.Requests;
import dev.sluice.internal.http.Result;
import dev.sluice.internal.http.StoredMessage;
import dev.sluice.internal.upstream.BeforeSend;
import dev.sluice.internal.upstream.ProxyHeaders;
import dev.sluice.internal.upstream.Replay;
import java.net.URI;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Turns a request into a job. */
record DeferFilter(
    DeferSettings settings,
    List<Shard> shards,
    JobStore store,
    ProxyHeaders proxyHeaders,
    FilterSupport support,
    Refusals refusals,
    OutcomeCounters<Outcome> outcomes)
    implements GatewayFilter {
  private static final String DELIVER_AFTER = "Deliver-After";
  private static final String IDEMPOTENCY_KEY = "Idempotency-Key";
  private static final Problem UNCONFIRMED =
      Problem.outcomeUnknown(
          "The gateway's store did not confirm the job. Its Location answers 404 if it was not"
              + " stored.");

  enum Outcome {
    ACCEPTED,
    UNKNOWN,
    UNAVAILABLE
  }

  /** A job that is in the store or, unless that has {@code confirmed} it, may be. */
  private record Enqueued(JobId id, boolean confirmed) {}

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
    return refusals.answering(
        exchange,
        Mono.defer(
            () -> {
              DueTime when = dueTimeOf(exchange.getRequest().getHeaders());
              String name = JobId.newName(support.secret());
              byte[] sealed = support.secret().seal(storedRequestOf(exchange, name).bytes(), name);
              byte[] line = RequestLine.of(exchange.getRequest()).seal(support.secret(), name);
              return BeforeSend.then(
                  exchange,
                  () ->
                      enqueue(name, sealed, line, when)
                          .doOnError(failure -> outcomes.count(Outcome.UNAVAILABLE))
                          .flatMap(job -> answer(job, exchange)));
            }));
  }

  private DueTime dueTimeOf(HttpHeaders headers) {
    String given = Requests.only(headers, DELIVER_AFTER);
    if (given == null) {
      return DueTime.after(settings.delayMicros());
    }
    return DueTime.parse(given)
        .filter(when -> when.microsFromNow(support.time()) <= settings.maxDelayMicros())
        .orElseThrow(
            () ->
                RefusalException.badRequest(
                    "Give %s as whole seconds or an HTTP date, at most %d s from now."
                        .formatted(DELIVER_AFTER, settings.maxDelayMicros() / Time.SECOND)));
  }

  /**
   * The request as it would have been forwarded. Its line is the method, a space and the target.
   */
  private StoredMessage storedRequestOf(ServerWebExchange exchange, String name) {
    ServerHttpRequest request = exchange.getRequest();
    HttpHeaders headers = ProxyHeaders.view(proxyHeaders.forUpstream(exchange));
    List.of(DELIVER_AFTER, HttpHeaders.CONTENT_LENGTH).forEach(headers::remove);
    if (!StringUtils.hasText(headers.getFirst(IDEMPOTENCY_KEY))) {
      headers.set(IDEMPOTENCY_KEY, name);
    }
    String target = Requests.targetOf(URI.create(request.getURI().toASCIIString()));
    return new StoredMessage(request.getMethod() + " " + target, headers, Bodies.of(exchange));
  }

  /** Tries the shards in turn, from any one, until one has room. */
  private Mono<Enqueued> enqueue(String name, byte[] sealed, byte[] line, DueTime when) {
    return Flux.range(ThreadLocalRandom.current().nextInt(Shard.COUNT), Shard.COUNT)
        .map(turn -> new JobId(shards.get(turn % Shard.COUNT), name))
        .concatMap(
            id ->
                store
                    .accept(id, sealed, line, when, id.shard().shareOf(settings.maxJobs()))
                    .mapNotNull(stored -> stored ? new Enqueued(id, true) : null)
                    .onErrorReturn(
                        failure ->
                            failure instanceof StoreUnavailableException known
                                && known.mayHaveRun(),
                        new Enqueued(id, false)))
        .next()
        .switchIfEmpty(
            Mono.error(
                () ->
                    new RefusalException(
                        Problem.unavailable("The queue is full. Try again later."))));
  }

  /**
   * Earlier filters take this for the upstream's answer, so Idempotency stores it. That goes for
   * the 504 too: a repeat must not make a second job.
   */
  private Mono<Void> answer(Enqueued job, ServerWebExchange exchange) {
    outcomes.count(job.confirmed ? Outcome.ACCEPTED : Outcome.UNKNOWN);
    Result response =
        job.confirmed
            ? JobResource.describe(
                HttpStatus.ACCEPTED, job.id, new JobStore.Status(JobStore.State.SCHEDULED, 0, ""))
            : unconfirmed(exchange);
    response.headers().set(HttpHeaders.LOCATION, JobResource.PATH + job.id);
    return Replay.send(exchange, response, headers -> {}, () -> {});
  }

  private Result unconfirmed(ServerWebExchange exchange) {
    refusals.report(exchange, UNCONFIRMED.status(), UNCONFIRMED::detail, "-");
    return JobResource.result(
        UNCONFIRMED.status(), MediaType.APPLICATION_PROBLEM_JSON, UNCONFIRMED.document());
  }
}
