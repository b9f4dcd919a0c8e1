package dev.sluice.internal.activity;

import dev.sluice.core.ConfigurationException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.IsoFields;
import java.util.Locale;

/** The periods of the leaderboard, in UTC. Their names are stored. */
enum LeaderboardPeriod {
  HOUR("\\d{4}-\\d\\d-\\d\\dT\\d\\d", Duration.ofDays(2)),
  DAY("\\d{4}-\\d\\d-\\d\\d", Duration.ofDays(35)),
  WEEK("\\d{4}-W\\d\\d", Duration.ofDays(100));

  final Duration retention;
  private final String namePattern;

  LeaderboardPeriod(String namePattern, Duration retention) {
    this.namePattern = namePattern;
    this.retention = retention;
  }

  /** A period's name, from itself or from a word such as {@code week}. */
  static String parse(String text, Instant now) {
    for (LeaderboardPeriod period : values()) {
      if (text.equalsIgnoreCase(period.name())) {
        return period.nameAt(now);
      }
      if (text.toUpperCase(Locale.ROOT).matches(period.namePattern)) {
        return text.toUpperCase(Locale.ROOT);
      }
    }
    throw new ConfigurationException(
        "'%s' is not hour, day or week, or one such as 2026-12-31T09, 2026-12-31 or 2026-W53."
            .formatted(text));
  }

  String nameAt(Instant instant) {
    LocalDateTime time = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
    return switch (this) {
      case HOUR -> String.format(Locale.ROOT, "%sT%02d", time.toLocalDate(), time.getHour());
      case DAY -> time.toLocalDate().toString();
      case WEEK ->
          String.format(
              Locale.ROOT,
              "%d-W%02d",
              time.get(IsoFields.WEEK_BASED_YEAR),
              time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
    };
  }
}
