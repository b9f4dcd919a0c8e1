package dev.sluice.core.internal.redis.lettuce;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.ScriptExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

/** Tells the user which {@code spring.data.redis.*} settings Sluice does not follow. */
final class SpringSettings {
  private static final Logger log = LoggerFactory.getLogger(ScriptExecutor.class);
  private static final String PREFIX = "spring.data.redis.";
  private static final ConfigurationPropertyName ROOT =
      ConfigurationPropertyName.of("spring.data.redis");
  private static final ConfigurationPropertyName OLD_ROOT =
      ConfigurationPropertyName.of("spring.redis");
  private static final Pattern PUNCTUATION_AND_INDEX = Pattern.compile("[.-]|\\[\\d+]");

  /** The last two configure other parts of an application, and no connection. */
  private static final List<String> ALWAYS_FOLLOWED =
      List.of("url", "ssl", "client-name", "client-type", "repositories", "listener");

  private final Environment environment;

  SpringSettings(Environment environment) {
    this.environment = environment;
  }

  /** To be called before Spring Boot reads the URL, since its message would show the password. */
  void checkUrl() {
    Binder.get(environment)
        .bind(PREFIX + "url", String.class)
        .ifBound(
            url -> ConfigurationException.within(PREFIX + "url", () -> RedisAddress.whole(url)));
  }

  /** Stops the start if Sluice would dial the wrong server, and logs what else it leaves unused. */
  void check() {
    if (isSet("masterreplica")) {
      throw new ConfigurationException(
          PREFIX
              + "masterreplica.nodes: is not supported, because nothing says which node is the"
              + " master after a failover. Name the master in spring.data.redis.host, or use"
              + " spring.data.redis.sentinel.");
    }
    if ("jedis".equalsIgnoreCase(environment.getProperty(PREFIX + "client-type"))) {
      throw new ConfigurationException(PREFIX + "client-type: Sluice needs lettuce.");
    }
    List<String> unused = unused();
    if (!unused.isEmpty()) {
      log.warn(
          "Sluice's connections to Redis do not use {}. Their timeout is sluice.redis.timeout, they"
              + " need no pool, and they find the masters themselves.",
          String.join(", ", unused));
    }
  }

  /** It includes {@code spring.redis.*}, the prefix of Spring Boot 2. */
  List<String> unused() {
    List<String> followed = followed();
    return names()
        .filter(name -> followed.stream().noneMatch(setting -> isPartOf(setting, name)))
        .distinct()
        .sorted()
        .toList();
  }

  /** Spring Boot prefers Sentinels to a cluster, that to a URL, and a URL to separate settings. */
  private List<String> followed() {
    List<String> followed = new ArrayList<>(ALWAYS_FOLLOWED);
    String refresh = "lettuce.cluster.refresh.period";
    if (Binder.get(environment).bind(PREFIX + refresh, Duration.class).map(Time::micros).orElse(0L)
        == ClusterTopology.REFRESH_MICROS) {
      followed.add(refresh);
    }
    boolean url = isSet("url");
    if (!url) {
      followed.addAll(List.of("username", "password"));
    }
    if (isSet("sentinel")) {
      followed.addAll(url ? List.of("sentinel") : List.of("sentinel", "database"));
    } else if (isSet("cluster.nodes")) {
      followed.add("cluster.nodes");
    } else if (!url) {
      followed.addAll(List.of("host", "port", "database"));
    }
    return followed;
  }

  private boolean isSet(String setting) {
    return names().anyMatch(name -> isPartOf(setting, name));
  }

  /** An environment variable has dots where the setting has dashes. */
  private static boolean isPartOf(String setting, String name) {
    String wanted = PREFIX + setting;
    return name.startsWith(wanted + ".") || letters(name).equals(letters(wanted));
  }

  private static String letters(String name) {
    return PUNCTUATION_AND_INDEX.matcher(name).replaceAll("");
  }

  private Stream<String> names() {
    return StreamSupport.stream(ConfigurationPropertySources.get(environment).spliterator(), false)
        .filter(IterableConfigurationPropertySource.class::isInstance)
        .flatMap(source -> ((IterableConfigurationPropertySource) source).stream())
        .filter(name -> ROOT.isAncestorOf(name) || OLD_ROOT.isAncestorOf(name))
        .map(ConfigurationPropertyName::toString);
  }
}
