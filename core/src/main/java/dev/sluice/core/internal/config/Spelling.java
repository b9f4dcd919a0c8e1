package dev.sluice.core.internal.config;

import dev.sluice.core.ConfigurationException;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.springframework.util.StringUtils;

/** Compares names as Spring Boot does, and finds the one that was probably meant. */
public final class Spelling {
  private static final String SEPARATORS = "-_ \t\n\013\f\r";

  private Spelling() {}

  /** One form for {@code local-tier}, {@code localTier} and {@code LOCAL_TIER}. */
  public static String relaxed(String name) {
    return StringUtils.deleteAny(name, SEPARATORS).toLowerCase(Locale.ROOT);
  }

  /** The valid spelling of a word that differs from it in letter case and separators at most. */
  public static Optional<String> find(String word, Collection<String> valid) {
    String wanted = relaxed(word);
    return valid.stream().filter(name -> relaxed(name).equals(wanted)).findFirst();
  }

  /** A word that is none of the valid ones. The message offers the nearest, or else all. */
  public static ConfigurationException unknown(String kind, String word, Collection<String> valid) {
    return new ConfigurationException(
        "unknown %s '%s'. %s".formatted(kind, word, advice(word, valid)).strip());
  }

  public static Optional<String> nearest(String word, Collection<String> valid) {
    return valid.stream()
        .sorted()
        .min(Comparator.comparingInt(name -> distance(word, name)))
        .filter(name -> distance(word, name) <= Math.max(2, name.length() / 3));
  }

  public static String advice(String word, Collection<String> valid) {
    return nearest(word, valid)
        .map(name -> "Did you mean '" + name + "'?")
        .orElse(valid.isEmpty() ? "" : "Use one of: " + String.join(", ", valid) + ".");
  }

  private static int distance(String word, String name) {
    return LevenshteinDistance.getDefaultInstance().apply(relaxed(word), relaxed(name));
  }
}
