package dev.sluice.gateway.warmup;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.store.LimitStore;
import dev.sluice.internal.config.SluiceProperties.Mode;
import dev.sluice.internal.http.Refusals;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggerConfiguration;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.boot.reactor.netty.NettyWebServer;
import org.springframework.boot.web.server.reactive.context.AnnotationConfigReactiveWebServerApplicationContext;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.PropertiesPropertySource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.client.ReactorResourceFactory;
import reactor.netty.http.HttpResources;

/**
 * A second instance of the service, on a loopback port. Its only settings are the defaults and
 * warm-up.yml, so it knows none of the user's servers, and it shares no bean with the real one.
 */
final class IsolatedGateway implements AutoCloseable {
  static final String PROFILE = "sluice-warm-up";

  /** These would report its port and its refusals. The real gateway has neither yet. */
  private static final List<String> MUTED_LOGGERS =
      List.of(NettyWebServer.class.getName(), Refusals.class.getName());

  private final AnnotationConfigReactiveWebServerApplicationContext context =
      new AnnotationConfigReactiveWebServerApplicationContext();
  private final Map<String, @Nullable LogLevel> levelsBefore = new HashMap<>();
  private final Class<?> application;
  private final Properties defaults;
  private final LoggingSystem logging;

  IsolatedGateway(Class<?> application, Properties defaults, LoggingSystem logging) {
    this.application = application;
    this.defaults = defaults;
    this.logging = logging;
  }

  /** Returns its port. */
  int start(Mode mode, int upstreamPort) throws IOException {
    MUTED_LOGGERS.forEach(this::mute);
    context.setEnvironment(environment(mode, upstreamPort));
    context.getBeanFactory().setConversionService(ApplicationConversionService.getSharedInstance());
    context.register(application);
    context.registerBean(ReactorResourceFactory.class, IsolatedGateway::sharedEventLoops);
    // A system property may have switched on Reactor Netty's own access log.
    context.registerBean(NettyServerCustomizer.class, () -> server -> server.accessLog(false));
    context.registerBean(
        LimitStore.class,
        () -> new LeasingStore(context.getBean(Time.class)),
        bean -> bean.setPrimary(true));
    context.refresh();
    return requireNonNull(context.getWebServer()).getPort();
  }

  private ConfigurableEnvironment environment(Mode mode, int upstreamPort) throws IOException {
    ConfigurableEnvironment environment = new AbstractEnvironment() {};
    environment.setActiveProfiles(PROFILE);
    MutablePropertySources sources = environment.getPropertySources();
    new YamlPropertySourceLoader()
        .load("warm-up", new ClassPathResource("warm-up.yml"))
        .forEach(sources::addLast);
    sources.addLast(new PropertiesPropertySource("defaults", defaults));
    Map<String, Object> computed =
        Map.of(
            "sluice.mode", mode.name(),
            "warm-up.upstream-port", upstreamPort,
            "spring.autoconfigure.exclude", String.join(",", unneeded(environment)));
    sources.addFirst(new MapPropertySource("computed", computed));
    ConfigurationPropertySources.attach(environment);
    return environment;
  }

  /** All auto-configurations but those that warm-up.yml lists. */
  private static List<String> unneeded(ConfigurableEnvironment environment) {
    List<String> needed =
        Binder.get(environment)
            .bind("warm-up.auto-configurations", Bindable.listOf(String.class))
            .get();
    return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
        .filter(name -> needed.stream().noneMatch(name::startsWith))
        .toList();
  }

  /** The real gateway's event loops, which a default factory would stop along with this one. */
  private static ReactorResourceFactory sharedEventLoops() {
    ReactorResourceFactory resources = new ReactorResourceFactory();
    resources.setUseGlobalResources(false);
    resources.setLoopResources(HttpResources.get());
    resources.setConnectionProvider(HttpResources.get());
    return resources;
  }

  private void mute(String logger) {
    LoggerConfiguration before = logging.getLoggerConfiguration(logger);
    levelsBefore.put(logger, before == null ? null : before.getConfiguredLevel());
    logging.setLogLevel(logger, LogLevel.OFF);
  }

  @Override
  public void close() {
    context.close();
    levelsBefore.forEach(logging::setLogLevel);
  }
}
