package dev.sluice.gateway;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.gateway.warmup.NotInWarmUp;
import dev.sluice.internal.config.Reloadable;
import dev.sluice.internal.config.RouteCheck;
import dev.sluice.internal.config.SettingsCheck;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.Mode;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.filter.OutcomeCounters;
import io.micrometer.core.instrument.Tags;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.event.RefreshRoutesEvent;
import org.springframework.cloud.gateway.event.RouteDeletedEvent;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.stereotype.Component;

/**
 * Follows the configuration files. Routes and API keys change together, and only if a start would
 * accept the whole.
 */
@Component
@NotInWarmUp
final class Reload implements SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(Reload.class);
  private static final long LOOK_EVERY_MILLIS = 400;
  private static final List<String> RELOADED =
      Stream.of(
              GatewayProperties.PREFIX + ".routes",
              GatewayProperties.PREFIX + ".default-filters",
              ServiceRegistry.INSTANCES,
              "sluice.api-keys")
          .map(Spelling::relaxed)
          .toList();

  /** Where a file may appear that was missing or empty at the start. */
  private static final List<Path> USUAL =
      Stream.of(
              "application.yml",
              "application.yaml",
              "config/application.yml",
              "config/application.yaml")
          .map(name -> Path.of(name).toAbsolutePath())
          .toList();

  enum Outcome {
    APPLIED,
    REJECTED
  }

  private final ConfigurableEnvironment environment;
  private final GatewayProperties gateway;
  private final Mode mode;
  private final RouteCheck routeCheck;
  private final ServiceRegistry services;
  private final List<Reloadable> followers;
  private final ApplicationEventPublisher events;
  private final OutcomeCounters<Outcome> outcomes;
  private final FileWatch watch;
  private final Map<String, String> atStart;
  private ConfigFiles inForce;
  private boolean unreadable;
  private volatile @Nullable ScheduledExecutorService watcher;

  Reload(
      ConfigurableEnvironment environment,
      GatewayProperties gateway,
      SluiceProperties properties,
      RouteCheck routeCheck,
      ServiceRegistry services,
      List<Reloadable> followers,
      ApplicationEventPublisher events,
      FilterSupport support) {
    this.environment = environment;
    this.gateway = gateway;
    this.mode = properties.mode();
    this.routeCheck = routeCheck;
    this.services = services;
    this.followers = followers;
    this.events = events;
    this.outcomes =
        new OutcomeCounters<>(support.registry(), "sluice.reloads", Tags.empty(), Outcome.class);
    this.watch = new FileWatch(support.time());
    this.atStart = ConfigFiles.writtenIn(environment);
    this.inForce = ConfigFiles.read(environment);
    watch.add(USUAL);
    watch.add(inForce.files());
    if (!inForce.agreeWith(environment)) {
      watch.noteChange(); // It was made while the gateway started.
    }
  }

  private void look() {
    if (unreadable) {
      watchIfReadable();
    }
    if (!watch.hasSettled()) {
      if (watch.hasJustStopped()) {
        parseAhead();
      }
      return;
    }
    try {
      unreadable = true;
      ConfigFiles next = ConfigFiles.read(environment);
      unreadable = false;
      apply(next);
      outcomes.count(Outcome.APPLIED);
    } catch (RuntimeException failure) {
      FailureAnalysis yaml = new YamlFailureAnalyzer().analyze(failure);
      log.error(
          "The changed configuration is refused, and the old routes go on.\n{}",
          yaml == null ? describe(failure) : yaml.getDescription());
      outcomes.count(Outcome.REJECTED);
    }
  }

  /** Uses the wait: {@link ConfigFileLoader} keeps the result, unless the files change again. */
  private void parseAhead() {
    try {
      ConfigFiles.read(environment);
    } catch (RuntimeException failure) {
      log.debug("The changed configuration cannot be read yet: {}", describe(failure));
    }
  }

  /** The fault may lie in a new import, which has no name here until it can be read. */
  private void watchIfReadable() {
    try {
      watch.add(ConfigFiles.read(environment).files());
      watch.noteChange();
      unreadable = false;
    } catch (RuntimeException reportedAlready) {
      unreadable = true;
    }
  }

  private static String describe(RuntimeException failure) {
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
    return (failure instanceof BindException bind ? bind.getName() + ": " : "")
        + cause.getMessage();
  }

  private void apply(ConfigFiles next) {
    watch.add(next.files());
    SettingsCheck.check(next.environment(), setting -> true);
    GatewayProperties routes = next.bind(GatewayProperties.PREFIX, GatewayProperties.class);
    UnderscoreHosts.escapeIn(routes);
    refuseEmptiness(next, routes);
    reportWhatNeedsARestart(next); // first, since a new route may be refused because it needs one
    SluiceProperties settings = next.bind("sluice", SluiceProperties.class);
    if (settings.mode() != mode) {
      throw new ConfigurationException(
          "sluice.mode: a change needs a restart, and so do the routes that come with it.");
    }
    routeCheck.check(routes);
    next.bind("sluice", CoreProperties.class); // Only checked: these need a restart.
    List<Runnable> changes =
        Stream.concat(
                followers.stream().map(follower -> follower.prepare(settings)),
                Stream.of(services.prepare(routes, next.environment())))
            .toList();

    changes.forEach(Runnable::run);
    announceDeletedRoutes(routes.getRoutes());
    gateway.setDefaultFilters(routes.getDefaultFilters());
    gateway.setRoutes(routes.getRoutes());
    events.publishEvent(new RefreshRoutesEvent(this));
    inForce = next;
    log.info("The configuration is reloaded. Routes: {}.", routes.getRoutes().size());
  }

  /** Otherwise a route that is gone would keep its share of a Weight group. */
  private void announceDeletedRoutes(List<RouteDefinition> next) {
    Map<@Nullable String, List<PredicateDefinition>> predicatesById = new HashMap<>();
    next.forEach(route -> predicatesById.put(route.getId(), route.getPredicates()));
    for (RouteDefinition old : gateway.getRoutes()) {
      if (!old.getPredicates().equals(predicatesById.get(old.getId()))) {
        events.publishEvent(new RouteDeletedEvent(this, requireNonNull(old.getId())));
      }
    }
  }

  /** That is far more often a save that failed than a wish to serve nothing. */
  private void refuseEmptiness(ConfigFiles next, GatewayProperties routes) {
    for (Path file : inForce.files()) {
      if (!next.files().contains(file) && next.imports().equals(inForce.imports())) {
        throw new ConfigurationException(file + " is empty or gone.");
      }
    }
    if (routes.getRoutes().isEmpty() && !gateway.getRoutes().isEmpty()) {
      throw new ConfigurationException("It has no routes.");
    }
  }

  private void reportWhatNeedsARestart(ConfigFiles next) {
    Map<String, String> written = ConfigFiles.writtenIn(next.environment());
    List<String> names =
        Stream.concat(atStart.keySet().stream(), written.keySet().stream())
            .filter(name -> !Objects.equals(atStart.get(name), written.get(name)))
            .filter(name -> RELOADED.stream().noneMatch(Spelling.relaxed(name)::startsWith))
            .distinct()
            .sorted()
            .toList();
    if (!names.isEmpty()) {
      log.warn("These changes need a restart: {}", String.join(", ", names));
    }
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // It ends with its executor.
  public void start() {
    ScheduledExecutorService thread =
        Executors.newSingleThreadScheduledExecutor(new CustomizableThreadFactory("sluice-reload-"));
    thread.scheduleWithFixedDelay(
        this::look, LOOK_EVERY_MILLIS, LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
    watcher = thread;
  }

  @Override
  public void stop() {
    Optional.ofNullable(watcher).ifPresent(ScheduledExecutorService::shutdown);
    watcher = null;
  }

  @Override
  public boolean isRunning() {
    return watcher != null;
  }
}
