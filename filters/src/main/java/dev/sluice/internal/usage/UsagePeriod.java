package dev.sluice.internal.usage;

import dev.sluice.internal.http.RefusalException;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.format.DateTimeParseException;
import org.jspecify.annotations.Nullable;

/** A month, or one day of it, in UTC. */
record UsagePeriod(YearMonth month, @Nullable Integer dayOfMonth) {
  static UsagePeriod parse(String text) {
    try {
      if (text.length() != "2027-01-31".length()) {
        return new UsagePeriod(YearMonth.from(LocalDate.parse(text + "-01")), null);
      }
      LocalDate day = LocalDate.parse(text);
      return new UsagePeriod(YearMonth.from(day), day.getDayOfMonth());
    } catch (DateTimeParseException e) {
      throw RefusalException.badRequest(
          "'period' must be a month such as 2027-01, or a day such as 2027-01-31.");
    }
  }

  boolean includes(int day) {
    return dayOfMonth == null || dayOfMonth == day;
  }

  @Override
  public String toString() {
    return dayOfMonth == null ? month.toString() : month.atDay(dayOfMonth).toString();
  }
}
