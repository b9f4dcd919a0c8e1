package dev.sluice.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * What is stored under a consumer's id. Its JSON is a stored format: the names and types of its
 * members never change, and one that is added must be optional.
 *
 * @param plan empty for none
 */
record Consumer(String plan, Map<String, Object> claims, boolean disabled, List<Key> keys) {
  static final int MAX_ID_LENGTH = 256;
  static final Consumer NEW = new Consumer("", Map.of(), false, List.of());

  /**
   * An API key, of which only the hash is known. Times are on the store's clock.
   *
   * @param expiresAtMillis {@link #NEVER} for a key without a TTL
   */
  record Key(String id, String sha256, long createdAtMillis, long expiresAtMillis) {
    static final long NEVER = 0;

    boolean isExpiredAt(long nowMillis) {
      return expiresAtMillis != NEVER && expiresAtMillis <= nowMillis;
    }
  }

  static boolean isValidId(String id) {
    return !id.isBlank()
        && id.codePointCount(0, id.length()) <= MAX_ID_LENGTH
        && UTF_8.newEncoder().canEncode(id);
  }

  static Consumer fromJson(String json) {
    return JsonMapper.shared().readValue(json, Consumer.class);
  }

  String toJson() {
    return JsonMapper.shared().writeValueAsString(this);
  }

  @Nullable Key keyWithHash(String sha256) {
    for (Key key : keys) {
      if (key.sha256.equals(sha256)) {
        return key;
      }
    }
    return null;
  }

  /** Adds the key, in place of any with its hash. */
  Consumer withKey(Key key) {
    Stream<Key> others = keys.stream().filter(other -> !other.sha256.equals(key.sha256));
    return new Consumer(plan, claims, disabled, Stream.concat(others, Stream.of(key)).toList());
  }

  Consumer withoutKeys(Predicate<Key> removed) {
    return new Consumer(plan, claims, disabled, keys.stream().filter(removed.negate()).toList());
  }

  Consumer withoutExpiredKeys(long nowMillis) {
    return withoutKeys(key -> key.isExpiredAt(nowMillis));
  }
}
