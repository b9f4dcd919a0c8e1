package dev.sluice.core.internal.key;

import dev.sluice.core.internal.store.Digest;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.util.StringUtils;

/**
 * A key under a filter's name, as an operator sees it.
 *
 * @param key safe to show, and cut short
 * @param id the id of its state, and a mark of its source. It stands for the key where that is
 *     hidden
 */
public record Subject(String name, String key, String id) {
  static final int MARK_LENGTH = 4;
  private static final int MAX_KEY_LENGTH = 200;
  private static final int ID_LENGTH = Digest.LENGTH + MARK_LENGTH;
  private static final Pattern ID = Pattern.compile("[\\w-]{" + ID_LENGTH + "}");

  public static Subject of(String name, String key, String stateId, KeySpec source) {
    return new Subject(name, StringUtils.truncate(key, MAX_KEY_LENGTH), stateId + source.mark());
  }

  /** The subject with that id, if it is well formed. Its key is not known, so the id stands in. */
  public static Optional<Subject> withId(String id, String name) {
    return Optional.of(id).filter(ID.asMatchPredicate()).map(same -> new Subject(name, id, id));
  }

  /** The same, if it can be one of the source's. */
  public static Optional<Subject> withId(String id, String name, KeySpec source) {
    return withId(id, name).filter(subject -> subject.isOf(source));
  }

  /** False for a subject that is known only {@link #withId by its id}. */
  public boolean hasKey() {
    return !key.equals(id);
  }

  public boolean isOf(KeySpec source) {
    return id.endsWith(source.mark());
  }

  /** See {@link KeySpec#digest}. */
  public String stateId() {
    return id.substring(0, Digest.LENGTH);
  }

  /** A released format: the id, the name's length, a space, the name and the key. */
  public String encode() {
    return id + name.length() + " " + name + key;
  }

  public static Subject decode(String text) {
    int nameStart = text.indexOf(' ') + 1;
    int nameEnd = nameStart + Integer.parseInt(text, ID_LENGTH, nameStart - 1, 10);
    return new Subject(
        text.substring(nameStart, nameEnd), text.substring(nameEnd), text.substring(0, ID_LENGTH));
  }

  @Override
  public String toString() {
    return key + " of " + name;
  }
}
