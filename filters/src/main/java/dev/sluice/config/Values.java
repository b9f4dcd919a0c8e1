package dev.sluice.config;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Reads the plain values of arguments. Each reader throws {@link ConfigurationMistake}. */
public final class Values {
  private static final Pattern DIGITS = Pattern.compile("\\d{1,18}");

  private Values() {}

  public static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw ConfigurationMistake.unknown("value", text, List.of("true", "false"));
    };
  }

  public static long number(String text, long least, long most) {
    long number = DIGITS.matcher(text).matches() ? Long.parseLong(text) : -1;
    if (number < least || number > most) {
      throw new ConfigurationMistake(
          "'%s' is not a whole number from %d to %d.".formatted(text, least, most));
    }
    return number;
  }

  public static <E extends Enum<E>> E choice(String text, Class<E> type) {
    List<E> choices = List.of(type.getEnumConstants());
    List<String> words = choices.stream().map(Values::word).toList();
    String word =
        Spelling.find(text, words)
            .orElseThrow(() -> ConfigurationMistake.unknown("value", text, words));
    return choices.get(words.indexOf(word));
  }

  /** A constant as users write it, and as metrics and messages show it. */
  public static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
