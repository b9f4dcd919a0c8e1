package dev.sluice.ratelimit;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.RateLimiter;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.internal.activity.FilterActivity;
import dev.sluice.internal.admission.AdmissionQueues;
import dev.sluice.internal.condition.Conditions;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.CommonArguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.KeySources;
import dev.sluice.internal.llm.RequestLimits;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code RateLimit=10/s burst 20, 1000/day fixed-window}: limits how often each key may pass. */
public final class RateLimitGatewayFilterFactory extends SluiceFilterFactory<RateLimitSettings> {
  private static final Pattern LABEL = Pattern.compile("[\\w.-]{1,40}");

  private final RateLimiters limiters;
  private final AdmissionQueues queues;
  private final Conditions conditions;
  private final FilterSupport support;
  private final RateLimitHeaders headers;

  RateLimitGatewayFilterFactory(
      RateLimiters limiters,
      AdmissionQueues queues,
      Conditions conditions,
      FilterSupport support,
      RateLimitHeaders headers) {
    super(
        "limits key name show-key ignore-case when.** wait label cost default-output request-usage settle refund plan plans.* exempt ban shadow on-store-failure local-tier zone rejection.status rejection.content-type rejection.body"
            .split(" "));
    this.limiters = limiters;
    this.queues = queues;
    this.conditions = conditions;
    this.support = support;
    this.headers = headers;
  }

  /**
   * Starts a filter for a route that is written in Java.
   *
   * @param routeId labels its metrics, and is its default {@code name}
   * @param limits such as {@code 10/s burst 20, 1000/day}
   */
  public RateLimitFilterBuilder builder(String routeId, String limits) {
    return new RateLimitFilterBuilder(limits, given -> apply(routeId, all -> all.putAll(given)));
  }

  @Override
  protected RateLimitSettings read(Arguments arguments) {
    KeySources keys = support.keys();
    String name = arguments.scope();
    KeySource exact = keys.readOrUser(arguments);
    KeySource key =
        arguments.get("ignore-case", "false", Values::flag) ? exact.ignoringSpelling() : exact;
    ZoneId zone = arguments.get("zone", "UTC", Values::zone);
    OnStoreFailure onStoreFailure = CommonArguments.onStoreFailure(arguments);
    boolean localTier = arguments.get("local-tier", "true", Values::flag);
    boolean shadow = arguments.get("shadow", "false", Values::flag);
    Duration wait = arguments.get("wait", "0s", text -> Values.duration(text, Duration.ZERO));
    Function<String, RateLimiter> limiterFor =
        limits ->
            limiters.named(
                name,
                new RateLimiterConfig(
                    limits(limits, zone), key.toString(), onStoreFailure, localTier));
    return new RateLimitSettings(
        name,
        key,
        Plans.read(arguments, keys, limiterFor),
        LlmTokens.read(arguments)
            .orElseGet(() -> arguments.get("cost", "1", text -> Cost.parse(text, keys))),
        Settlement.read(arguments),
        arguments
            .list("exempt", text -> Exemptions.parse(text, key, keys.addresses()))
            .orElse(Exemptions.NONE),
        arguments
            .optional("ban", text -> BanPolicy.parse(text, config -> limiters.named(name, config)))
            .orElse(null),
        Rejection.read(arguments),
        shadow,
        conditions.read(arguments),
        shadow ? 0 : Time.micros(wait),
        arguments.optional("label", RateLimitGatewayFilterFactory::label).orElse(null));
  }

  private static List<Limit> limits(String text, ZoneId zone) {
    if (text.contains("tokens")) {
      throw new ConfigurationException(
          "to count an LLM's tokens, write the filter as {name: RateLimit, args: {limits:"
              + " 60000/min, cost: llm-tokens}}.");
    }
    return Limit.parseAll(text, zone);
  }

  /** It goes into a structured field's string, where these characters need no escape. */
  private static String label(String text) {
    if (!LABEL.matcher(text).matches()) {
      throw new ConfigurationException(
          "'%s' is not 1 to 40 ASCII letters, digits, '_', '-' or '.'.".formatted(text));
    }
    return text;
  }

  @Override
  protected List<FilterDefinition> complete(List<FilterDefinition> filters, String routeId) {
    return RequestLimits.renameAmong(filters, routeId);
  }

  @Override
  protected void check(RateLimitSettings settings, RouteOutline route) {
    settings.sources().forEach(source -> source.checkAgainst(route));
    if (settings.countsLlmTokens() && route.isAheadOf("Defer")) {
      throw new ConfigurationException(
          "'cost: llm-tokens' reads the usage from the response, and Defer answers before there is"
              + " one.");
    }
    route.earlier(RateLimitSettings.class).forEach(other -> requireOwnCounts(settings, other));
  }

  private static void requireOwnCounts(RateLimitSettings settings, RateLimitSettings earlier) {
    if (settings.countsLlmTokens() != earlier.countsLlmTokens()
        && settings.name().equals(earlier.name())) {
      throw new ConfigurationException(
          "requests and LLM tokens cannot be counted under one name. Give the request limit 'name: %s:requests'."
              .formatted(settings.name()));
    }
    Optional<Limit> twice = settings.countSharedWith(earlier);
    if (twice.isEmpty()) {
      return;
    }
    String advice =
        settings.when().isAlways() && earlier.when().isAlways()
            ? "Drop one, or give it another 'name' or 'key'."
            : "'when' and 'label' do not separate counts. Give it a name of its own, such as 'name: %s-%s'."
                .formatted(settings.name(), requireNonNullElse(settings.label(), "2"));
    throw new ConfigurationException(
        "an earlier RateLimit keeps the same count as '%s'. %s".formatted(twice.get(), advice));
  }

  @Override
  protected @Nullable String obstacleToDeciding(RateLimitSettings settings) {
    if (settings.countsLlmTokens()) {
      return "'cost: llm-tokens' needs the request's body and the response";
    }
    if (settings.settlement().isEnabled()) {
      return "'settle' and 'refund' need the response";
    }
    return settings.readsBody() ? "'body:' needs the request's body" : null;
  }

  @Override
  protected GatewayFilter create(RateLimitSettings settings, String routeId) {
    GatewayFilter filter = settings.when().guard(unconditional(settings, routeId));
    return ShowUsageGatewayFilterFactory.exceptOnItsRoutes(
        settings.cost() instanceof LlmTokens tokens ? tokens.around(filter) : filter);
  }

  private GatewayFilter unconditional(RateLimitSettings settings, String routeId) {
    Refusals refusals = support.refusals(routeId, name(), settings.name());
    DecisionMeters meters = new DecisionMeters(support.registry(), routeId, settings);
    FilterActivity activity = support.activity().of(routeId, name(), settings.name());
    GatewayFilter filter =
        new RateLimitFilter(
            settings,
            headers,
            new Charger(settings, meters, activity, queues, support.time()),
            activity,
            refusals,
            support.time());
    if (!settings.readsBody()) {
      return filter;
    }
    if (settings.shadow()) {
      // A body that is too large to read passes uncounted.
      return support.bodies().before(filter, (exchange, chain) -> chain.filter(exchange), refusals);
    }
    return support.bodies().before(filter, refusals);
  }
}
