package dev.sluice.core.ratelimit;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One limit, written {@code COUNT/PERIOD [burst N] [ALGORITHM]}. Get it from {@link #parseAll},
 * which checks it.
 *
 * @param burst the most tokens that can be taken at once
 * @param zone where a fixed window's days begin
 */
public record Limit(long count, Period period, long burst, Algorithm algorithm, ZoneId zone) {
  /** The largest count, burst or cost. */
  public static final long MAX_TOKENS = 1_000_000_000_000L;

  /** A hundred years. Longer waits are cut to this, which a double still holds exactly. */
  public static final long MAX_WAIT_MICROS = 36_500L * 86_400 * Time.SECOND;

  private static final Pattern FORM =
      Pattern.compile("(\\S+?)\\s*/\\s*([\\d.]*\\s*[a-z]+)(?:\\s+burst\\s*(\\S+))?(?:\\s+(.+))?");

  /**
   * Parses limits that are separated by commas.
   *
   * @throws ConfigurationException with the cause, if they are not valid
   */
  public static List<Limit> parseAll(String text, ZoneId zone) {
    List<Limit> limits = new ArrayList<>();
    for (String item : Values.items(text).toList()) {
      if (item.matches("\\d+|0\\d\\d\\s*/.*") && text.matches("(?s).*\\d,\\s*\\d{3}.*")) {
        throw new ConfigurationException(
            "'%s' is ambiguous: a comma separates limits. Write numbers without one, as in 1000/min."
                .formatted(text));
      }
      Limit limit = ConfigurationException.within("'" + item + "'", () -> parse(item, zone));
      if (limits.stream().anyMatch(limit::sharesCountWith)) {
        throw new ConfigurationException(
            "'" + text + "' has two limits of one period and algorithm.");
      }
      limits.add(limit);
    }
    if (limits.isEmpty()) {
      throw new ConfigurationException("'" + text + "' holds no limit.");
    }
    return List.copyOf(limits);
  }

  private static Limit parse(String text, ZoneId zone) {
    Matcher form = FORM.matcher(text.toLowerCase(Locale.ROOT));
    if (!form.matches()) {
      throw new ConfigurationException(
          "write a limit as COUNT/PERIOD [burst N] [ALGORITHM], such as 100/min.");
    }
    long count = Values.number(form.group(1), 0, MAX_TOKENS);
    Period period = Period.parse(form.group(2));
    OptionalLong burst =
        form.group(3) == null
            ? OptionalLong.empty()
            : OptionalLong.of(Values.number(form.group(3), 0, MAX_TOKENS));
    if (count == 0 && burst.isPresent()) {
      throw new ConfigurationException("a count of 0 admits nothing, so it takes no burst.");
    }
    Algorithm algorithm =
        form.group(4) == null ? Algorithm.TOKEN_BUCKET : Algorithm.parse(form.group(4));
    return new Limit(count, period, algorithm.capacity(count, period, burst), algorithm, zone);
  }

  /** The same limits, with their days beginning in {@code zone}. */
  public static List<Limit> inZone(List<Limit> limits, ZoneId zone) {
    return zone.equals(limits.get(0).zone)
        ? limits
        : limits.stream()
            .map(limit -> new Limit(limit.count, limit.period, limit.burst, limit.algorithm, zone))
            .toList();
  }

  /** A key has one count for each period and algorithm, so changing a limit keeps what was used. */
  public boolean sharesCountWith(Limit other) {
    return period.equals(other.period) && algorithm == other.algorithm;
  }

  /** The time in which so many tokens accrue, rounded up. It uses doubles, to agree with Lua. */
  public long microsToRefill(long tokens) {
    return (long)
        Math.min(MAX_WAIT_MICROS * 2.0, Math.ceil((double) tokens * period.micros() / count));
  }

  /** The whole tokens that accrue in a time. */
  public long tokensRefilledIn(long micros) {
    return (long) Math.floor((double) micros * count / period.micros());
  }

  @Override
  public String toString() {
    // A leaky bucket's burst is written as its queue, without the request that leaves.
    long written = algorithm == Algorithm.LEAKY_BUCKET && burst > 0 ? burst - 1 : burst;
    String rate = count + "/" + period + (written == count ? "" : " burst " + written);
    return algorithm == Algorithm.TOKEN_BUCKET ? rate : rate + " " + Values.word(algorithm);
  }
}
