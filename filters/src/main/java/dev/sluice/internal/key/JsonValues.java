package dev.sluice.internal.key;

import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.RefusalException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonPointer;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;

/** Finds every value that a pointer names in JSON. Members match in any letter case. */
final class JsonValues {
  /** Beyond this, a number is not written out in full. */
  private static final int LARGEST_EXPONENT = 40;

  /** The segment of a pointer that stands for every element of an array. */
  private static final String WILDCARD = "*";

  private static final int MAX_VALUES = 100_000;

  /** The limit is on the values that are found. A string that is skipped may be of any length. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(StreamReadConstraints.builder().maxStringLength(1 << 20).build())
          .build();

  private JsonValues() {}

  static boolean hasWildcard(JsonPointer pointer) {
    return !pointer.matches() && (pointer.matchesProperty(WILDCARD) || hasWildcard(pointer.tail()));
  }

  /**
   * Empty unless the body is exactly one JSON value within Jackson's limits. Throws {@link
   * RefusalException} if the pointer names something that cannot be a key.
   */
  static Optional<List<String>> at(Body body, JsonPointer pointer) {
    List<String> values = new ArrayList<>();
    try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), body.stream())) {
      if (json.nextToken() == null) {
        return Optional.empty();
      }
      collect(json, pointer, values);
      return json.nextToken() == null ? Optional.of(values) : Optional.empty();
    } catch (JacksonException | NumberFormatException | ArithmeticException unreadable) {
      return Optional.empty();
    }
  }

  /** Reads the value at the parser, and collects every member that the rest of the path names. */
  private static void collect(JsonParser json, JsonPointer rest, List<String> values) {
    if (rest.matches()) {
      values.add(textOf(json));
    } else if (rest.matchesProperty(WILDCARD)) {
      collectElements(json, rest.tail(), values);
    } else if (json.isExpectedStartObjectToken()) {
      for (String name = json.nextName(); name != null; name = json.nextName()) {
        json.nextToken();
        descend(json, name.equalsIgnoreCase(rest.getMatchingProperty()), rest, values);
      }
    } else if (json.isExpectedStartArrayToken()) {
      for (int i = 0; json.nextToken() != JsonToken.END_ARRAY; i++) {
        descend(json, i == rest.getMatchingIndex(), rest, values);
      }
    }
    checkCount(values);
  }

  private static void checkCount(List<String> values) {
    if (values.size() > MAX_VALUES) {
      throw RefusalException.badRequest("The body has too many values for this route's key.");
    }
  }

  /** Collects one value from each element of the array, and an empty one where that fails. */
  private static void collectElements(JsonParser json, JsonPointer rest, List<String> values) {
    if (!json.isExpectedStartArrayToken()) {
      json.skipChildren();
      values.add("");
      return;
    }
    boolean nested = hasWildcard(rest);
    while (json.nextToken() != JsonToken.END_ARRAY) {
      List<String> found = new ArrayList<>(1);
      collect(json, rest, found);
      values.addAll(nested || found.stream().distinct().count() == 1 ? found : List.of(""));
      checkCount(values);
    }
  }

  private static void descend(
      JsonParser json, boolean named, JsonPointer rest, List<String> values) {
    if (named) {
      collect(json, rest.tail(), values);
    } else {
      json.skipChildren();
    }
  }

  /** {@code 42}, {@code 42.0} and {@code "42"} are one key, and {@code null} is empty. */
  private static String textOf(JsonParser json) {
    if (json.currentToken().isNumeric()) {
      BigDecimal number = json.getDecimalValue().stripTrailingZeros();
      return Math.abs((long) number.scale()) > LARGEST_EXPONENT
          ? number.toString()
          : number.toPlainString();
    }
    return switch (json.currentToken()) {
      case VALUE_STRING -> json.getString();
      case VALUE_NULL -> "";
      default ->
          throw RefusalException.badRequest(
              "The body has an array, an object or a boolean where this route needs a string or a"
                  + " number.");
    };
  }
}
