package dev.sluice.internal.usage;

import dev.sluice.internal.http.Refusals;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.SignalType;

/**
 * What one request of a verified user counts as, under each RateLimit name that it passes.
 *
 * <p>Each call states a fact, and the difference to what was recorded before is added to the day of
 * admission. So calls may be repeated, and may come late and from any thread.
 */
public final class RequestUsage {
  private static final String ATTRIBUTE = RequestUsage.class.getName();
  private static final Counts ONE_REFUSAL = new Counts(0, 0, 1);

  /** The request under one name. */
  private static final class Entry {
    final RowId row;
    final LocalDate day;
    long cost = 1;
    boolean refunded;
    Counts recorded = Counts.ZERO;

    Entry(RowId row, LocalDate day) {
      this.row = row;
      this.day = day;
    }
  }

  private final UsageRecorder recorder;
  private final String user;
  private final String routeId;
  private final List<Entry> entries = new ArrayList<>(1);
  private boolean excluded;

  RequestUsage(UsageRecorder recorder, String user, String routeId) {
    this.recorder = recorder;
    this.user = user;
    this.routeId = routeId;
  }

  /** Null unless an earlier filter has verified the request's user. */
  public static @Nullable RequestUsage of(ServerWebExchange exchange) {
    return exchange.getAttribute(ATTRIBUTE);
  }

  void attachTo(ServerWebExchange exchange) {
    exchange.getAttributes().put(ATTRIBUTE, this);
  }

  /** A filter without a cost has let the request pass. It costs 1, unless another says more. */
  public synchronized void admit(String name) {
    Entry entry = entryFor(name);
    entry.refunded = false;
    update(entry);
  }

  /** A filter with {@code cost} or {@code settle} has let the request pass. */
  public synchronized void admit(String name, long cost) {
    entryFor(name).cost = cost;
    admit(name);
  }

  /** The real cost of an admitted request. At 0 it is still a request. */
  public synchronized void settle(String name, long cost) {
    Entry entry = find(name);
    if (entry != null) {
      entry.cost = cost;
      update(entry);
    }
  }

  /** The request does not count under this name, unless a later attempt is admitted. */
  public synchronized void refund(String name) {
    Entry entry = find(name);
    if (entry != null) {
      entry.refunded = true;
      update(entry);
    }
  }

  /** A RateLimit has refused the request, which counts as that refusal and nothing else. */
  public synchronized void refuse(String name) {
    if (!excluded) {
      exclude();
      recorder.add(new RowId(user, name), recorder.today(), ONE_REFUSAL, false);
    }
  }

  /** The request counts under no name, whatever was said before or is said later. */
  public synchronized void exclude() {
    excluded = true;
    entries.forEach(this::update);
  }

  /** All filters have let the request pass. If none has counted it, its route does. */
  synchronized void passed() {
    if (entries.isEmpty()) {
      admit(routeId);
    }
  }

  void failed(Throwable failure) {
    if (Refusals.answers(failure)) {
      exclude();
    }
  }

  /** Covers the requests that a filter answers itself: with a refusal, or as from the cache. */
  void ended(ServerWebExchange exchange, SignalType signal) {
    if (signal == SignalType.ON_ERROR) {
      return; // A call that failed at the upstream was admitted all the same.
    }
    if (Refusals.isRefused(exchange)) {
      exclude();
    } else if (signal == SignalType.ON_COMPLETE || exchange.getResponse().isCommitted()) {
      passed();
    }
  }

  private void update(Entry entry) {
    Counts due = excluded || entry.refunded ? Counts.ZERO : new Counts(1, entry.cost, 0);
    Counts change = due.minus(entry.recorded);
    if (!change.isZero() && recorder.add(entry.row, entry.day, change, !entry.recorded.isZero())) {
      entry.recorded = due;
    }
  }

  private Entry entryFor(String name) {
    Entry entry = find(name);
    if (entry == null) {
      entry = new Entry(new RowId(user, name), recorder.today());
      entries.add(entry);
    }
    return entry;
  }

  private @Nullable Entry find(String name) {
    for (Entry entry : entries) {
      if (entry.row.name().equals(name)) {
        return entry;
      }
    }
    return null;
  }
}
