package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.internal.settings.RawSettings;
import java.util.Collection;
import java.util.List;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.support.Configurable;
import org.springframework.cloud.gateway.support.NameUtils;
import org.springframework.cloud.gateway.support.ShortcutConfigurable;

/** Finds the arguments that Gateway's own filters and predicates would silently ignore. */
final class BuiltInArgumentsCheck {
  /** RequestRateLimiter passes arguments with such a prefix on to the limiter of that name. */
  private static final String LIMITER = "ratelimiter";

  private BuiltInArgumentsCheck() {}

  static <F extends Configurable<?> & ShortcutConfigurable> void check(
      F factory, Collection<String> written) {
    if (factory.shortcutType() != ShortcutConfigurable.ShortcutType.DEFAULT) {
      return; // It gathers every value into one list, whatever the names.
    }
    List<String> known = RawSettings.namesOf(factory.getConfigClass());
    if (factory.shortcutFieldOrder().isEmpty()
        && !factory.getConfigClass().equals(Object.class)
        && written.contains(NameUtils.generateName(0))) {
      throw new ConfigurationException(
          "has no short form. Write it with 'name' and 'args', which are " + known + ".");
    }
    for (String argument : written) {
      String[] path = argument.split("[.\\[]", -1);
      String word = Spelling.relaxed(path[0]);
      if (word.equals("redis" + LIMITER) && path.length > 1) {
        require(path[1], RawSettings.namesOf(RedisRateLimiter.Config.class));
      } else if (!argument.startsWith(NameUtils.GENERATED_NAME_PREFIX)
          && !word.endsWith(LIMITER)
          && !word.equals(factory.shortcutFieldPrefix())) {
        require(path[0], known);
      }
    }
  }

  private static void require(String argument, List<String> known) {
    if (Spelling.find(argument, known).isEmpty()) {
      throw Spelling.unknown("argument", argument, known);
    }
  }
}
