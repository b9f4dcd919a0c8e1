package dev.sluice.internal.llm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.http.Body;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** JSON for tests, written with single quotes and cut into pieces. */
final class Texts {
  private Texts() {}

  static String json(String singleQuoted) {
    return singleQuoted.replace('\'', '"');
  }

  static Body whole(String text) {
    return Body.of(text.getBytes(UTF_8));
  }

  /** In pieces of 1 to {@code maxBytes} bytes. */
  static Body split(String text, int maxBytes, Random random) {
    byte[] bytes = text.getBytes(UTF_8);
    List<byte[]> pieces = new ArrayList<>();
    int from = 0;
    while (from < bytes.length) {
      int to = Math.min(bytes.length, from + 1 + random.nextInt(maxBytes));
      pieces.add(Arrays.copyOfRange(bytes, from, to));
      from = to;
    }
    return new Body(pieces);
  }
}
