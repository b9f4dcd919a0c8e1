package dev.sluice.defer;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.core.internal.config.Values;
import dev.sluice.defer.JobStore.Command;
import dev.sluice.defer.JobStore.Listing;
import dev.sluice.defer.JobStore.State;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.Secret;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lists and deletes waiting jobs and dead letters, and delivers those again, in the admin API. */
record JobsAdmin(JobStore store, QueueRegistry queueRegistry, Secret secret)
    implements AdminResource {
  private static final String LIST = "GET jobs?state&route";
  private static final int PAGE_SIZE = 100;
  private static final int ROUTES_LISTED_AT_ONCE = 8;

  /** Ends a deletion although a client keeps adding jobs. */
  private static final int MAX_PAGES_PER_SHARD = 1_000;

  /** The memory store has no jobs. */
  static final AdminResource NONE =
      () -> Map.of(LIST, request -> Mono.just(Map.of("jobs", List.of())));

  record Row(
      String id,
      String route,
      @Nullable String method,
      @Nullable String path,
      String state,
      int attempts,
      String failure,
      @Nullable Instant dueAt,
      @Nullable Instant diedAt) {}

  private record RoutedEntry(String route, JobStore.Entry entry) {}

  /**
   * The progress in one shard. Running jobs stay in its list, so the next page starts after them.
   */
  private record Deletion(int deleted, int skipped, boolean done) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        LIST,
        this::list,
        "DELETE jobs?state&route",
        this::deleteAll,
        "DELETE jobs/NAME",
        this::delete,
        "POST jobs/NAME",
        this::redeliver);
  }

  private Mono<Map<String, List<Row>>> list(AdminRequest request) {
    Listing listing = request.parameter("state", JobsAdmin::listingOf).orElse(Listing.DEAD);
    Comparator<RoutedEntry> byTime = Comparator.comparingLong(job -> job.entry.epochMillis());
    return routes(request.parameter("route"))
        .flatMap(
            route ->
                Flux.fromIterable(Shard.allOf(route))
                    .flatMap(shard -> store.list(shard, listing, 0, PAGE_SIZE))
                    .flatMapIterable(entries -> entries)
                    .map(entry -> new RoutedEntry(route, entry)),
            ROUTES_LISTED_AT_ONCE)
        .sort(listing == Listing.DEAD ? byTime.reversed() : byTime)
        .take(PAGE_SIZE)
        .flatMapSequential(
            job -> store.details(job.entry.id()).map(details -> rowOf(job, details, listing)))
        .collectList()
        .map(rows -> Map.of("jobs", rows));
  }

  private Row rowOf(RoutedEntry job, JobStore.Details details, Listing listing) {
    JobStore.Status status = details.status();
    Optional<RequestLine> line =
        RequestLine.open(details.sealedLine(), secret, job.entry.id().name());
    Instant time = Instant.ofEpochMilli(job.entry.epochMillis());
    return new Row(
        job.entry.id().toString(),
        job.route,
        line.map(RequestLine::method).orElse(null),
        line.map(RequestLine::path).orElse(null),
        Values.word(status.state()),
        status.attempts(),
        status.failure(),
        listing == Listing.WAITING ? time : null,
        listing == Listing.DEAD ? time : null);
  }

  private Mono<Map<String, Integer>> deleteAll(AdminRequest request) {
    Optional<Listing> state = request.parameter("state", JobsAdmin::listingOf);
    Optional<String> route = request.parameter("route");
    if (state.isEmpty() || route.isEmpty()) {
      throw RefusalException.badRequest("Give both state and route, or delete one job as jobs/ID.");
    }
    Listing listing = state.get();
    return routes(route)
        .flatMapIterable(Shard::allOf)
        .concatMap(
            shard ->
                deleteAll(shard, listing)
                    // Earlier jobs may be gone.
                    .onErrorMap(
                        StoreUnavailableException.class,
                        StoreUnavailableException::asPossiblyExecuted))
        .reduce(0, Integer::sum)
        .doOnNext(
            count ->
                request.log(
                    "deleted " + count + " " + Values.word(listing) + " jobs of", route.get()))
        .map(count -> Map.of("deleted", count));
  }

  private Mono<Integer> deleteAll(Shard shard, Listing listing) {
    return Mono.just(new Deletion(0, 0, false))
        .expand(progress -> progress.done ? Mono.empty() : deletePage(shard, listing, progress))
        .take(1 + MAX_PAGES_PER_SHARD)
        .last()
        .map(Deletion::deleted);
  }

  private Mono<Deletion> deletePage(Shard shard, Listing listing, Deletion before) {
    return store
        .list(shard, listing, before.skipped, PAGE_SIZE)
        .flatMap(
            page ->
                Flux.fromIterable(page)
                    .flatMap(entry -> store.command(entry.id(), Command.DELETE))
                    .map(status -> status.state() == State.RUNNING)
                    .reduce(
                        new Deletion(before.deleted, before.skipped, page.size() < PAGE_SIZE),
                        (sum, running) ->
                            running
                                ? new Deletion(sum.deleted, sum.skipped + 1, sum.done)
                                : new Deletion(sum.deleted + 1, sum.skipped, sum.done)));
  }

  private Mono<Void> delete(AdminRequest request) {
    JobId id = JobId.parse(request.name()).orElseThrow(JobResource::unknown);
    return store
        .command(id, Command.DELETE)
        .switchIfEmpty(Mono.error(JobResource::unknown))
        .filter(job -> job.state() != State.RUNNING)
        .switchIfEmpty(conflict("The job is being delivered. Try again."))
        .doOnNext(job -> request.log("deleted the job", abbreviated(id)))
        .then();
  }

  private Mono<Void> redeliver(AdminRequest request) {
    JobId id = JobId.parse(request.name()).orElseThrow(JobResource::unknown);
    return store
        .command(id, Command.SHOW)
        .switchIfEmpty(Mono.error(JobResource::unknown))
        .filter(job -> job.state() == State.DEAD)
        .switchIfEmpty(conflict("Only a dead letter can be delivered again."))
        .filterWhen(
            job ->
                queues()
                    .flatMapIterable(Map::entrySet)
                    .any(
                        queue ->
                            queue.getValue() == QueueRegistry.QueueState.SERVED
                                && Shard.allOf(queue.getKey()).contains(id.shard())))
        .switchIfEmpty(
            conflict("No gateway has the job's route with a Defer filter. Put it back first."))
        .flatMap(job -> store.command(id, Command.REDELIVER))
        .doOnNext(job -> request.log("delivers again the job", abbreviated(id)))
        .then();
  }

  /** Its whole id would let a reader of the log cancel it. */
  private static String abbreviated(JobId id) {
    return id.toString().substring(0, Shard.TAG_LENGTH + 4) + "...";
  }

  /** A waiting job shows its state as scheduled, so that word is accepted too. */
  private static Listing listingOf(String state) {
    return state.equalsIgnoreCase("scheduled")
        ? Listing.WAITING
        : Values.choice(state, Listing.class);
  }

  /** The ids of all routes that have a queue, or only the given one. */
  private Flux<String> routes(Optional<String> only) {
    return queues()
        .flatMapIterable(
            known -> {
              if (only.isPresent() && !known.containsKey(only.get())) {
                throw AdminRequest.notFound(
                    String.valueOf(
                        Spelling.unknown("route", only.get(), known.keySet()).getMessage()));
              }
              return only.map(List::of).orElseGet(() -> List.copyOf(known.keySet()));
            });
  }

  private Mono<Map<String, QueueRegistry.QueueState>> queues() {
    return queueRegistry.heartbeat(List.of(), List.of());
  }

  private static <T> Mono<T> conflict(String detail) {
    return Mono.error(() -> AdminRequest.conflict(detail));
  }
}
