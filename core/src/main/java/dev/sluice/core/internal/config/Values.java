package dev.sluice.core.internal.config;

import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.sluice.core.ConfigurationException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** Reads the plain values of arguments. Each reader throws {@link ConfigurationException}. */
public final class Values {
  private static final Pattern DIGITS = Pattern.compile("\\d{1,18}");

  private static final Pattern ZONE_NUMBER = Pattern.compile("-?(0|[1-9]\\d{0,2})");
  private static final Map<String, String> ZONE_IDS =
      ZoneId.getAvailableZoneIds().stream()
          .collect(
              toUnmodifiableMap(
                  id -> id.toLowerCase(Locale.ROOT), id -> id, (first, later) -> first));
  private static final Pattern DURATION =
      Pattern.compile(
          "(\\d{1,12}(?:\\.\\d+)?)\\s*(ms|milli(?:second)?s?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)");
  public static final Duration MAX_DURATION = Duration.ofDays(3_660);

  private Values() {}

  public static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw Spelling.unknown("value", text, List.of("true", "false"));
    };
  }

  public static long number(String text, long min, long max) {
    long number = DIGITS.matcher(text).matches() ? Long.parseLong(text) : -1;
    if (number < min || number > max) {
      throw new ConfigurationException(
          "'%s' is not a whole number from %d to %d.".formatted(text, min, max));
    }
    return number;
  }

  public static <E extends Enum<E>> E choice(String text, Class<E> type) {
    List<E> choices = List.of(type.getEnumConstants());
    List<String> words = choices.stream().map(Values::word).toList();
    String word =
        Spelling.find(text, words).orElseThrow(() -> Spelling.unknown("value", text, words));
    return choices.get(words.indexOf(word));
  }

  /** A constant as users write it, and as metrics and messages show it. */
  public static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Reads {@code 500ms}, {@code 2s}, {@code 10 min}, {@code 1.5h} or {@code 30d}. */
  public static Duration duration(String text, Duration min) {
    Matcher form = DURATION.matcher(text.toLowerCase(Locale.ROOT));
    if (!form.matches()) {
      throw new ConfigurationException(
          "'%s' is not a number with a unit: ms, s, min, h or d.".formatted(text));
    }
    ChronoUnit unit =
        switch (form.group(2).charAt(0)) {
          case 's' -> ChronoUnit.SECONDS;
          case 'h' -> ChronoUnit.HOURS;
          case 'd' -> ChronoUnit.DAYS;
          default -> form.group(2).matches("ms|milli.*") ? ChronoUnit.MILLIS : ChronoUnit.MINUTES;
        };
    Duration duration =
        Duration.ofMillis(
            Math.round(Double.parseDouble(form.group(1)) * unit.getDuration().toMillis()));
    if (duration.compareTo(min) < 0 || duration.compareTo(MAX_DURATION) > 0) {
      throw new ConfigurationException(
          "'%s' is not from %d ms to %d days."
              .formatted(text, min.toMillis(), MAX_DURATION.toDays()));
    }
    return duration;
  }

  /** The items of a list with commas. */
  public static Stream<String> items(String text) {
    return Arrays.stream(StringUtils.tokenizeToStringArray(text, ","));
  }

  public static ZoneId zone(String text) {
    if (ZONE_NUMBER.matcher(text).matches()) {
      return offset(Integer.parseInt(text));
    }
    try {
      return ZoneId.of(ZONE_IDS.getOrDefault(text.toLowerCase(Locale.ROOT), text));
    } catch (DateTimeException e) {
      String advice = Spelling.nearest(text, ZoneId.getAvailableZoneIds()).orElse("Europe/Berlin");
      throw new ConfigurationException(
          "unknown zone '%s'. Write one such as '%s'.".formatted(text, advice));
    }
  }

  /** Unquoted, YAML reads {@code +10} as 10, {@code +10:00} as 600 and {@code +0530} as octal. */
  private static ZoneOffset offset(int number) {
    int minutes = Math.abs(number) <= 14 ? number * 60 : number;
    if (minutes % 15 != 0
        || Math.abs(minutes) > 14 * 60
        || (minutes != 0 && Math.abs(minutes) < 60)) {
      throw new ConfigurationException(
          "the zone was read as the number %d. Write an offset such as '+05:30'."
              .formatted(number));
    }
    return ZoneOffset.ofTotalSeconds(minutes * 60);
  }
}
