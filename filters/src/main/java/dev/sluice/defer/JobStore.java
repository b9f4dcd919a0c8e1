package dev.sluice.defer;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.MemoryUse;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.data.domain.Range;
import reactor.core.publisher.Mono;

/**
 * Jobs in Redis. A job is a hash, which is authoritative; a shard's sorted set is only an index of
 * due times. job.lua has the layout and the states. Each call may fail with {@link
 * StoreUnavailableException}.
 */
final class JobStore {
  static final long NEVER = Long.MAX_VALUE;

  private static final String INDEX = "q:";

  /** Keeps the script short. A worker with more free slots polls again at once. */
  private static final int MAX_DUE_PER_CALL = 100;

  /** The names are stored. */
  enum State {
    SCHEDULED,
    RUNNING,
    DELIVERED,
    DEAD,
    CANCELLED
  }

  /** {@code failure} says why the last attempt failed. */
  record Status(State state, int attempts, String failure) {}

  /** {@code sealedLine} is a {@link RequestLine}, or empty for a job that has none. */
  @SuppressWarnings("ArrayRecordComponent")
  record Details(Status status, byte[] sealedLine) {}

  /** Jobs that are due, and how long until the shard's next one is; below zero if it is late. */
  record Due(List<JobId> jobs, long nextInMicros) {}

  /** One attempt, which is this gateway's for as long as it renews it. */
  @SuppressWarnings("ArrayRecordComponent")
  record Claim(JobId id, String owner, int attempt, byte[] sealed) {}

  /** The two lists of a shard. */
  enum Listing {
    /** Scheduled and running jobs, counted from the next one. */
    WAITING,
    /** Dead letters, counted from the latest. */
    DEAD
  }

  /** A job in a {@link Listing}, and when it is due or has died. */
  record Entry(JobId id, long epochMillis) {}

  /** What somebody who has a job's id can ask for. */
  enum Command {
    SHOW,
    CANCEL,
    REDELIVER,
    DELETE
  }

  private final ScriptExecutor redis;
  private final Script accept;
  private final Script due;
  private final Script claim;
  private final Script advance;
  private final Script command;

  JobStore(ScriptExecutor redis) {
    this.redis = redis;
    this.accept = redis.prepare("defer/accept");
    this.due = redis.prepare("defer/due");
    this.claim = redis.prepare("defer/claim");
    this.advance = redis.prepare("defer/advance");
    this.command = redis.prepare("defer/command");
  }

  /** Stores a job, unless its shard has {@code max} already. */
  Mono<Boolean> accept(JobId id, byte[] sealed, byte[] sealedLine, DueTime when, long max) {
    List<String> keys = keysOf(id).subList(0, 2);
    if (!redis.hasMemoryFor(keys.get(0), MemoryUse.JOBS)) {
      return Mono.error(MemoryUse.JOBS.exhausted());
    }
    List<?> arguments =
        List.of(
            id.name(),
            redis.channel(),
            millis(when.delayMicros()),
            millis(when.epochMicros()),
            max,
            sealed,
            sealedLine);
    return redis.run(accept, keys, arguments, Durability.DURABLE).map(Reply::flag);
  }

  /** Finds up to {@code max} jobs that are due, and hides them from other gateways for a moment. */
  Mono<Due> due(Shard shard, int max) {
    return redis
        .run(
            due,
            List.of(keyOf(INDEX, shard)),
            List.of(Math.min(max, MAX_DUE_PER_CALL)),
            Durability.NONE.withDeadline())
        .map(
            reply -> {
              long nextInMicros = reply.flag() ? reply.number() * Time.MILLISECOND : NEVER;
              return new Due(reply.each(row -> new JobId(shard, row.text())), nextInMicros);
            });
  }

  /** Starts an attempt. Gives nothing if the job is not due, or has had all its attempts. */
  Mono<Claim> claim(JobId id, String owner, long leaseMicros, int attempts) {
    return run(claim, Durability.NONE.withDeadline(), id, owner, millis(leaseMicros), attempts)
        .filter(Reply::hasMore)
        .map(reply -> new Claim(id, owner, (int) reply.number(), reply.bytes()));
  }

  /** Takes back the owner's claim, if it has one, for an attempt that was not made. */
  Mono<Void> unclaim(JobId id, String owner) {
    return run(advance, Durability.NONE, id, owner, "unsent").then();
  }

  /** Returns whether the claim was still held, as do the next two methods. */
  Mono<Boolean> renew(Claim held, long leaseMicros) {
    return advance(held, State.RUNNING, leaseMicros, "");
  }

  Mono<Boolean> retry(Claim held, long backoffMicros, String failure) {
    return advance(held, State.SCHEDULED, backoffMicros, failure);
  }

  Mono<Boolean> end(Claim held, State state, String failure) {
    return advance(held, state, 0, failure);
  }

  private Mono<Boolean> advance(Claim held, State state, long micros, String failure) {
    return run(
            advance,
            Durability.NONE,
            held.id(),
            held.owner(),
            Values.word(state),
            millis(micros),
            failure)
        .map(Reply::flag);
  }

  /**
   * Runs the command if the job's state allows it. Returns the job's status after that, or before
   * its deletion; or nothing if there is no such job.
   */
  Mono<Status> command(JobId id, Command action) {
    return runCommand(id, action).map(JobStore::statusIn);
  }

  /** Nothing if there is no such job. */
  Mono<Details> details(JobId id) {
    return runCommand(id, Command.SHOW).map(reply -> new Details(statusIn(reply), reply.bytes()));
  }

  private Mono<Reply> runCommand(JobId id, Command action) {
    return run(command, Durability.NONE.withDeadline().withLongTimeout(), id, Values.word(action))
        .filter(Reply::hasMore);
  }

  private static Status statusIn(Reply reply) {
    return new Status(Values.choice(reply.text(), State.class), (int) reply.number(), reply.text());
  }

  /** Up to {@code max} entries, from a position on. */
  Mono<List<Entry>> list(Shard shard, Listing listing, int offset, int max) {
    boolean dead = listing == Listing.DEAD;
    String key = keyOf(dead ? "d:" : INDEX, shard);
    long last = offset + max - 1L;
    Range<Long> ranks =
        dead ? Range.closed(-1 - last, -1L - offset) : Range.closed((long) offset, last);
    return redis.command(
        key,
        template ->
            template
                .opsForZSet()
                .rangeWithScores(key, ranks)
                .map(
                    row ->
                        new Entry(
                            new JobId(shard, requireNonNull(row.getValue())),
                            requireNonNull(row.getScore()).longValue()))
                .collectList());
  }

  /** The listener is told of a shard whose next job is now due earlier. Signals can be lost. */
  void listen(Consumer<Shard> listener) {
    redis.onSignal(
        "due", INDEX, tag -> listener.accept(new Shard(tag.substring(1, tag.length() - 1))));
  }

  private Mono<Reply> run(Script script, Durability durability, JobId id, Object... more) {
    return redis.run(
        script,
        keysOf(id),
        Stream.concat(Stream.of(id.name(), redis.channel()), Stream.of(more)).toList(),
        durability);
  }

  private List<String> keysOf(JobId id) {
    return List.of(
        keyOf(INDEX, id.shard()), keyOf("j:", id.shard()) + id.name(), keyOf("d:", id.shard()));
  }

  private String keyOf(String kind, Shard shard) {
    return redis.key(kind + "{" + shard.tag() + "}");
  }

  private static long millis(long micros) {
    return micros / Time.MILLISECOND;
  }
}
