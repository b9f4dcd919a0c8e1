package dev.sluice.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Carries the names under RateLimit's {@code plans} to the filter unchanged. A filter's arguments
 * are bound twice, by Boot and by Gateway, and each drops all but letters, digits and dashes from a
 * map's keys: {@code pro+} would arrive as {@code pro}. So any other name travels as {@code hex-}
 * and its UTF-8 bytes.
 */
public final class PlanNames implements EnvironmentPostProcessor {
  private static final String PLANS = ".args.plans";
  private static final String PREFIX = "hex-";
  private static final Pattern ENCODED = Pattern.compile(PREFIX + "(?:[0-9a-f]{2})+");
  private static final Pattern PLAIN = Pattern.compile("[A-Za-z0-9]+");

  /** The filter; the name after a dot, or in Boot's brackets; the index of one of its limits. */
  private static final Pattern PLAN =
      Pattern.compile("(.*[fF]ilters\\[\\d+])\\.args\\.plans(?:\\.(.+?)|\\[(.+?)])(\\[\\d+])?");

  private static final Pattern LIST_ITEM = Pattern.compile("(.*\\.args\\.plans)\\[\\d+]\\..+");

  @Override
  public void postProcessEnvironment(
      ConfigurableEnvironment environment, SpringApplication application) {
    encodeIn(environment);
  }

  public static void encodeIn(ConfigurableEnvironment environment) {
    RawSettings.rewrite(
        environment,
        settings -> {
          if (settings.keySet().stream().noneMatch(name -> name.contains(PLANS))) {
            return settings;
          }
          Map<String, Object> encoded = new LinkedHashMap<>();
          settings.forEach((name, value) -> encoded.put(encodeKey(name, settings), value));
          return encoded;
        });
  }

  private static String encodeKey(String key, Map<String, Object> settings) {
    int arguments = key.indexOf(PLANS);
    if (arguments < 0
        || !String.valueOf(settings.get(key.substring(0, arguments) + ".name"))
            .equals("RateLimit")) {
      return key;
    }
    Matcher item = LIST_ITEM.matcher(key);
    if (item.matches()) {
      throw new ConfigurationException("is a map, not a list. Remove the '- ' before each plan.")
          .at(item.group(1));
    }
    Matcher plan = PLAN.matcher(key);
    if (!plan.matches()) {
      return key;
    }
    String name = plan.group(2) == null ? plan.group(3) : plan.group(2);
    return PLAIN.matcher(name).matches() || ENCODED.matcher(name).matches()
        ? key
        : plan.group(1) + ".args.plans." + encode(name) + requireNonNullElse(plan.group(4), "");
  }

  public static String encode(String name) {
    return PREFIX + HexFormat.of().formatHex(name.getBytes(UTF_8));
  }

  public static String decode(String name) {
    return ENCODED.matcher(name).matches()
        ? new String(HexFormat.of().parseHex(name, PREFIX.length(), name.length()), UTF_8)
        : name;
  }
}
