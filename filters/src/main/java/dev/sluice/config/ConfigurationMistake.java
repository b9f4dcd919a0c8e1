package dev.sluice.config;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;

/** Something wrong in the configuration, worded for the person who wrote it. */
public final class ConfigurationMistake extends RuntimeException {
  private static final long serialVersionUID = 1;

  public ConfigurationMistake(String message) {
    super(message, null, false, false);
  }

  /** A word that is none of the valid ones. The message offers the nearest, or else all. */
  public static ConfigurationMistake unknown(String kind, String word, Collection<String> valid) {
    return new ConfigurationMistake(
        "unknown %s '%s'. %s".formatted(kind, word, Spelling.advice(word, valid)).strip());
  }

  /** Runs {@code reading}, and says where any mistake that it finds stands. */
  public static <T> T within(String place, Supplier<T> reading) {
    try {
      return reading.get();
    } catch (ConfigurationMistake mistake) {
      throw mistake.at(place);
    }
  }

  public ConfigurationMistake at(String place) {
    return new ConfigurationMistake(place + ": " + getMessage());
  }

  /** Throws the mistakes as one, a line each, unless there are none. */
  static void raise(List<ConfigurationMistake> mistakes) {
    if (!mistakes.isEmpty()) {
      throw new ConfigurationMistake(
          mistakes.stream().map(Throwable::getMessage).distinct().collect(joining("\n")));
    }
  }
}
