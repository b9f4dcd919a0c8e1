package dev.sluice.internal.activity;

import dev.sluice.core.internal.key.Subject;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.key.KeyListSource.KeyList;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Records the requests and refusals of one filter of one route. It never calls the store. */
public final class FilterActivity implements Refusals.Listener {
  private static final String COUNTED_IDS = FilterActivity.class.getName();

  /** A key that is no {@link Key}, and knows how an operator may see it. */
  public interface HasSubject {
    Subject subjectIn(String name);
  }

  private final Activity activity;
  private final LastRefusals.Origin origin;
  private final String name;
  private final LongAdder routesRefusals;

  FilterActivity(
      Activity activity, LastRefusals.Origin origin, String name, LongAdder routesRefusals) {
    this.activity = activity;
    this.origin = origin;
    this.name = name;
    this.routesRefusals = routesRefusals;
  }

  /**
   * Counts a request for its key, unless a filter already has. {@code id} is {@link Key#idIn} the
   * filter's name.
   */
  public void count(ServerWebExchange exchange, Key key, String id) {
    if (markCounted(exchange, id)) {
      activity.busiest.count(name, key, id, 1, false);
    }
  }

  /** Records a refusal, and counts its request as {@link #count} does. */
  public void refused(ServerWebExchange exchange, Key key, String id, RefusalCause cause) {
    record(exchange, id, () -> key.subjectIn(name, id), userOf(exchange), cause);
  }

  /** A refusal without a key is the verified user's, or else the client address's. */
  @Override
  public void onRefusal(ServerWebExchange exchange, Problem problem, Object key) {
    int status = problem.status().value();
    if (problem.status().is5xxServerError() && status != HttpStatus.SERVICE_UNAVAILABLE.value()) {
      return; // The request was admitted, and then failed.
    }
    RefusalCause cause = new RefusalCause(status, problem::detail, null, null, false);
    if (key instanceof HasSubject other) {
      Subject subject = other.subjectIn(name);
      record(exchange, subject.stateId(), () -> subject, userOf(exchange), cause);
    } else if (key instanceof Key own) {
      refused(exchange, own, own.idIn(name), cause);
    } else if (key instanceof KeyList list) {
      onRefusal(exchange, problem, list.keys().get(0));
    } else if (key instanceof Principal user) {
      onRefusal(exchange.mutate().principal(Mono.just(user)).build(), problem, "-");
    } else {
      activity
          .user
          .keyOrAddress(exchange)
          .onErrorComplete()
          .subscribe(caller -> onRefusal(exchange, problem, caller));
    }
  }

  private void record(
      ServerWebExchange exchange,
      String id,
      Supplier<Subject> subject,
      @Nullable String user,
      RefusalCause cause) {
    activity.busiest.count(id, subject, markCounted(exchange, id) ? 1 : 0, !cause.shadow());
    activity.lastRefusals.record(origin, id, subject, user, cause);
    if (!cause.shadow()) {
      activity.mostRefused.count(id, subject, 1, false);
      if (cause.status() < HttpStatus.INTERNAL_SERVER_ERROR.value()) {
        routesRefusals.increment();
      }
    }
  }

  /** Null also for a principal that is not at hand. */
  private @Nullable String userOf(ServerWebExchange exchange) {
    AtomicReference<@Nullable String> user = new AtomicReference<>();
    activity.user.find(exchange).subscribe(key -> user.set(key.values().get(0)), failure -> {});
    return user.get();
  }

  private static boolean markCounted(ServerWebExchange exchange, String id) {
    List<String> counted = exchange.getAttribute(COUNTED_IDS);
    if (counted == null) {
      counted = new ArrayList<>(2);
      exchange.getAttributes().put(COUNTED_IDS, counted);
    }
    return !counted.contains(id) && counted.add(id);
  }
}
