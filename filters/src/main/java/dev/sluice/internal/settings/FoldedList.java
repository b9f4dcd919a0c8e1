package dev.sluice.internal.settings;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;

/** The settings of one list in a {@link FoldedFile}, by entry. */
public final class FoldedList {
  private final Map<String, Object> file;
  private final List<List<String>> namesByEntry;

  private FoldedList(Map<String, Object> file, List<List<String>> namesByEntry) {
    this.file = file;
    this.namesByEntry = namesByEntry;
  }

  /** Null unless the names run from {@code list[0]} upwards without a gap, as a YAML list's do. */
  static @Nullable FoldedList of(String list, List<String> names, Map<String, Object> file) {
    List<List<String>> namesByEntry = new ArrayList<>();
    int start = 0;
    while (start < names.size()) {
      String entry = list + "[" + namesByEntry.size() + "]";
      int end = start;
      while (end < names.size() && names.get(end).startsWith(entry)) {
        end++;
      }
      if (end == start) {
        return null;
      }
      namesByEntry.add(names.subList(start, end));
      start = end;
    }
    return new FoldedList(file, namesByEntry);
  }

  public int size() {
    return namesByEntry.size();
  }

  /** One entry's values, with their origins, by their full names as written. */
  public Map<String, Object> entry(int index) {
    Map<String, Object> settings = new LinkedHashMap<>();
    namesByEntry.get(index).forEach(name -> settings.put(name, requireNonNull(file.get(name))));
    return settings;
  }

  /** The value under any spelling of the name, whose element at {@code depth} is the index. */
  @Nullable Object find(ConfigurationPropertyName name, int depth) {
    String digits = name.getElement(depth, Form.ORIGINAL);
    if (!digits.matches("\\d{1,9}") || Integer.parseInt(digits) >= size()) {
      return null;
    }
    return namesByEntry.get(Integer.parseInt(digits)).stream()
        .filter(written -> ConfigurationPropertyName.adapt(written, '.').equals(name))
        .findFirst()
        .map(file::get)
        .orElse(null);
  }
}
