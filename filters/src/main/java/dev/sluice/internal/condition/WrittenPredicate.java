package dev.sluice.internal.condition;

import dev.sluice.core.ConfigurationException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.support.NameUtils;

/**
 * One predicate of {@code when} as it was written. Users write a list of shortcuts, one string, a
 * flow list such as {@code [Method=POST, PUT]}, which YAML splits at every comma, or Gateway's long
 * form with {@code name} and {@code args}.
 *
 * @param arguments the shortcut's have generated names, as on a route
 */
record WrittenPredicate(String name, Map<String, String> arguments) {
  /** What follows {@code when} in a flattened name: {@code .2}, {@code [2].args.methods}. */
  private static final Pattern MEMBER = Pattern.compile("(?:[.\\[](\\d{1,6})]?)?\\.?(.*)");

  private static final Pattern SHORTCUT = Pattern.compile("(?s)([A-Za-z]\\w*)\\s*=(.*)");

  /** A comma within braces, as in {@code \d{1,3}}, is part of a regular expression. */
  private static final Pattern SEPARATOR = Pattern.compile("\\s*,(?![^{]*})\\s*");

  private static final String ARGS = "args.";

  /** {@code known} are the names that can start another predicate in the middle of a string. */
  static List<WrittenPredicate> readAll(Map<String, String> flattened, Collection<String> known) {
    List<WrittenPredicate> predicates = new ArrayList<>();
    List<String> shortcuts = new ArrayList<>();
    for (Map<String, String> item : itemsOf(flattened)) {
      String text = item.get("");
      if (text == null) {
        predicates.add(longForm(item));
      } else if (shortcuts.isEmpty() || SHORTCUT.matcher(text).matches()) {
        shortcuts.add(text);
      } else {
        shortcuts.add(shortcuts.remove(shortcuts.size() - 1) + "," + text);
      }
    }
    shortcuts.forEach(text -> predicates.addAll(shortForms(text, known)));
    return predicates;
  }

  private static Collection<Map<String, String>> itemsOf(Map<String, String> flattened) {
    SortedMap<Integer, Map<String, String>> items = new TreeMap<>();
    flattened.forEach(
        (key, value) -> {
          Matcher member = MEMBER.matcher(key);
          int index =
              member.lookingAt() && member.group(1) != null ? Integer.parseInt(member.group(1)) : 0;
          items.computeIfAbsent(index, i -> new LinkedHashMap<>()).put(member.group(2), value);
        });
    return items.values();
  }

  private static WrittenPredicate longForm(Map<String, String> item) {
    Map<String, String> arguments = new LinkedHashMap<>();
    item.forEach(
        (key, value) -> {
          if (key.startsWith(ARGS)) {
            arguments.put(key.substring(ARGS.length()), value);
          } else if (!key.equals("name")) {
            throw new ConfigurationException(
                "unknown key '%s'. Write '- Method=POST', or 'name' with 'args'.".formatted(key));
          }
        });
    return new WrittenPredicate(item.getOrDefault("name", ""), arguments);
  }

  private static List<WrittenPredicate> shortForms(String text, Collection<String> known) {
    List<WrittenPredicate> predicates = new ArrayList<>();
    for (String part : SEPARATOR.split(text, -1)) {
      Matcher shortcut = SHORTCUT.matcher(part);
      String value = part;
      if (shortcut.matches() && (predicates.isEmpty() || known.contains(shortcut.group(1)))) {
        predicates.add(new WrittenPredicate(shortcut.group(1), new LinkedHashMap<>()));
        value = shortcut.group(2).strip();
      } else if (predicates.isEmpty()) {
        throw new ConfigurationException(
            "'%s' is not a predicate such as Method=POST,PUT.".formatted(text));
      }
      Map<String, String> arguments = predicates.get(predicates.size() - 1).arguments;
      if (!value.isEmpty()) {
        arguments.put(NameUtils.generateName(arguments.size()), value);
      }
    }
    return predicates;
  }

  /** All its values, for a predicate that takes one list. */
  List<String> values() {
    return arguments.values().stream().flatMap(SEPARATOR::splitAsStream).toList();
  }
}
