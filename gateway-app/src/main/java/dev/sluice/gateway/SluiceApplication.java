package dev.sluice.gateway;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.ConfigurationException;
import dev.sluice.gateway.warmup.WarmUp;
import dev.sluice.internal.config.DedicatedGateway;
import java.util.List;
import java.util.Properties;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.ClassPathResource;
import reactor.netty.ReactorNetty;

/** Runs the gateway. With {@code --check}, it only checks the configuration, and exits 0 or 1. */
@SpringBootApplication(
    proxyBeanMethods = false,
    excludeName = {
      // It would time every Redis command of the stock limiter, and has no switch.
      "org.springframework.boot.data.redis.autoconfigure.observation.LettuceObservationAutoConfiguration",
      // It would put a login on every route. Only the JWT decoder is wanted.
      "org.springframework.boot.security.oauth2.server.resource.autoconfigure.web.reactive.ReactiveOAuth2ResourceServerWebSecurityAutoConfiguration"
    })
public final class SluiceApplication implements DedicatedGateway {
  private SluiceApplication() {}

  public static void main(String[] arguments) {
    // Netty would take a stack trace for one buffer in 128.
    System.getProperties().putIfAbsent("io.netty.leakDetection.level", "disabled");
    // Reactor Netty would run four event loops even on fewer cores.
    System.getProperties()
        .putIfAbsent(
            ReactorNetty.IO_WORKER_COUNT,
            Integer.toString(Math.max(2, Runtime.getRuntime().availableProcessors())));
    if (List.of(arguments).contains("--check")) {
      System.out.println(ConfigurationCheck.run(application(), arguments));
    } else {
      withWarmUp(application()).run(arguments);
    }
  }

  static SpringApplication application() {
    SpringApplication application = new SpringApplication(SluiceApplication.class);
    application.setDefaultProperties(defaults());
    application.addInitializers(
        SluiceApplication::requireEnabled,
        context -> RegexGroups.escapeIn(context.getEnvironment()),
        context -> ManagementDefaults.applyTo(context.getEnvironment()));
    return application;
  }

  static SpringApplication withWarmUp(SpringApplication application) {
    application.addInitializers(
        context ->
            context
                .getBeanFactory()
                .registerSingleton(
                    "warmUp", new WarmUp(context, SluiceApplication.class, defaults())));
    return application;
  }

  /** They are no application.yml, which {@code spring.config.location} would switch off. */
  private static Properties defaults() {
    YamlPropertiesFactoryBean defaults = new YamlPropertiesFactoryBean();
    defaults.setResources(new ClassPathResource("defaults.yml"));
    return requireNonNull(defaults.getObject());
  }

  private static void requireEnabled(ConfigurableApplicationContext context) {
    if (!context.getEnvironment().getProperty("sluice.enabled", Boolean.class, true)) {
      throw new ConfigurationException(
          "sluice.enabled: only an application that uses Sluice as a library can switch it off.");
    }
  }
}
