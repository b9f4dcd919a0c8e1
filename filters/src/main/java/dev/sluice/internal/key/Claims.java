package dev.sluice.internal.key;

import dev.sluice.core.ConfigurationException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Finds a claim by its name, or else by a path with dots, such as {@code org.id}. */
public final class Claims {
  private static final int MAX_DEPTH = 8;

  private Claims() {}

  /** Throws {@link ConfigurationException} unless a key or a consumer may be given these claims. */
  public static void check(Map<String, Object> claims) {
    for (String name : claims.keySet()) {
      if (name.equalsIgnoreCase(Identity.SUBJECT) || name.equalsIgnoreCase(Identity.PLAN)) {
        throw new ConfigurationException(
            "'claims' cannot have '%s', which comes from the user's name or 'plan'."
                .formatted(name));
      }
    }
    check(claims, 1);
  }

  private static void check(@Nullable Object value, int depth) {
    if (depth > MAX_DEPTH) {
      throw new ConfigurationException("'claims' is over %d levels deep.".formatted(MAX_DEPTH));
    }
    if (value instanceof Map<?, ?> members) {
      Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
      if (!members.keySet().stream().map(String::valueOf).allMatch(names::add)) {
        throw new ConfigurationException("'claims' has names that differ only in letter case.");
      }
      members.values().forEach(member -> check(member, depth + 1));
    } else if (value instanceof List<?> items) {
      items.forEach(item -> check(item, depth + 1));
    }
  }

  /** Only a string, a number or a boolean is a value. Names match in any letter case. */
  static List<String> find(Map<?, ?> claims, String name) {
    List<String> exact = new ArrayList<>(1);
    List<String> nested = new ArrayList<>(0);
    claims.forEach(
        (key, value) -> {
          String member = String.valueOf(key);
          if (value instanceof Map<?, ?> inner) {
            if (StringUtils.startsWithIgnoreCase(name, member + ".")) {
              nested.addAll(find(inner, name.substring(member.length() + 1)));
            }
          } else if (member.equalsIgnoreCase(name)
              && (value instanceof String || value instanceof Number || value instanceof Boolean)) {
            exact.add(value.toString());
          }
        });
    return exact.isEmpty() ? nested : exact;
  }
}
