package dev.sluice.internal.usage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Optional;

/** What a row of usage is about: a verified user, and a RateLimit's name or a route's id. */
record RowId(String user, String name) {
  /** Part of the stored format. All rows of a user are in one shard. */
  static final int SHARDS = 64;

  /** A user may contain it, but a name does not. */
  private static final char SEPARATOR = '\0';

  /** The multiplier of Fibonacci hashing, which spreads ids that differ in their last digit. */
  private static final int GOLDEN_RATIO = 0x9E3779B9;

  static int shardOf(String user) {
    return ((user.hashCode() * GOLDEN_RATIO) >>> 16) % SHARDS;
  }

  static Optional<RowId> decode(String encoded) {
    int at = encoded.lastIndexOf(SEPARATOR);
    return at < 0
        ? Optional.empty()
        : Optional.of(new RowId(encoded.substring(0, at), encoded.substring(at + 1)));
  }

  String encode() {
    return user + SEPARATOR + name;
  }

  /** By user and then by name, as Redis sorts the encoded forms. */
  static int compare(RowId a, RowId b) {
    return Arrays.compareUnsigned(a.encode().getBytes(UTF_8), b.encode().getBytes(UTF_8));
  }
}
