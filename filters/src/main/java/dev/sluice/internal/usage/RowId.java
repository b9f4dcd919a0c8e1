package dev.sluice.internal.usage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Optional;

/** What a row of usage is about: a verified user, and a RateLimit's name or a route's id. */
record RowId(String user, String name) {
  private static final int SHARD_BITS = 6;

  /** Part of the stored format. All rows of a user are in one shard. */
  static final int SHARDS = 1 << SHARD_BITS;

  /** A user may contain it, but a name does not. */
  private static final char SEPARATOR = '\0';

  /** The multiplier of Fibonacci hashing, which spreads ids that differ in their last digit. */
  private static final int GOLDEN_RATIO = 0x9E3779B9;

  /** No name is empty, so this sorts just before the user's rows. */
  static RowId before(String user) {
    return new RowId(user, "");
  }

  static int shardOf(String user) {
    return (user.hashCode() * GOLDEN_RATIO) >>> (Integer.SIZE - SHARD_BITS);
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

  /** Text that sorts as Redis sorts the encoded form: by its bytes in UTF-8. */
  String sortKey() {
    return new String(encode().getBytes(UTF_8), ISO_8859_1);
  }
}
