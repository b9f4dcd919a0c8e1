package dev.sluice.code;

import static java.util.stream.Collectors.joining;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Refusals;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code IssueCode}: makes a one-time code, for the upstream to send. */
public final class IssueCodeGatewayFilterFactory extends SluiceFilterFactory<IssueSettings> {
  private static final Pattern BARE_LIMIT = Pattern.compile("[^/]+/\\s*\\d*\\s*\\p{Alpha}+");

  private final CodeStore store;
  private final RateLimiters limiters;
  private final FilterSupport support;

  IssueCodeGatewayFilterFactory(CodeStore store, RateLimiters limiters, FilterSupport support) {
    super("to", "name", "digits", "ttl", "resend-after", "sends");
    this.store = store;
    this.limiters = limiters;
    this.support = support;
  }

  @Override
  protected IssueSettings read(Arguments arguments) {
    long gapSeconds =
        Time.seconds(
            Time.micros(
                arguments.get(
                    "resend-after", "60s", text -> Values.duration(text, Duration.ZERO))));
    return new IssueSettings(
        Recipients.read(arguments, support),
        arguments.get("digits", "6", text -> Values.number(text, 4, 12)).intValue(),
        Time.micros(
            arguments.get("ttl", "5m", text -> Values.duration(text, Duration.ofMillis(100)))),
        arguments
            .list("sends", text -> sendLimiter(text, gapSeconds))
            .orElseGet(() -> sendLimiter("5/h", gapSeconds)));
  }

  /** 5/h means five in any hour, and the gap between sends is a bucket of one token. */
  private RateLimiter sendLimiter(String sends, long gapSeconds) {
    String limits =
        Values.items(sends)
            .map(limit -> BARE_LIMIT.matcher(limit).matches() ? limit + " sliding-window" : limit)
            .collect(joining(","));
    return limiters.named(
        name(),
        RateLimiterConfig.of(gapSeconds == 0 ? limits : limits + ",1/" + gapSeconds + "s")
            .withLocalTier(false)
            .withOnStoreFailure(OnStoreFailure.DENY));
  }

  @Override
  protected void check(IssueSettings settings, RouteOutline route) {
    settings.recipients().check(route);
    for (String answering : List.of("Idempotency", "SharedCache")) {
      if (route.isAheadOf(answering)) {
        throw new ConfigurationException(
            "list "
                + answering
                + " first, or its answers would replace a code with one that is never sent.");
      }
    }
  }

  @Override
  protected GatewayFilter create(IssueSettings settings, String routeId) {
    Refusals refusals = support.refusals(routeId, name(), settings.recipients().name());
    OutcomeCounters<IssueFilter.Outcome> outcomes =
        support.outcomes("code.sends", routeId, IssueFilter.Outcome.class);
    return support
        .bodies()
        .before(new IssueFilter(settings, store, support, refusals, outcomes), refusals);
  }
}
