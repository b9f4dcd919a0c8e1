package dev.sluice.internal.key;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.internal.config.Reloadable;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.ApiKey;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The users of {@code sluice.api-keys}, by the hashes of their keys. */
public final class ApiKeys implements Reloadable {
  private static final int HASH_DIGITS = 64;

  private record Index(Map<String, Identity> byHash, Map<String, String> planByUser) {}

  private volatile Index index;

  ApiKeys(List<ApiKey> keys) {
    this.index = index(keys);
  }

  /** Keys are looked up by this. A look-up's timing can reveal the hash at most, never the key. */
  public static String hash(String key) {
    return Digest.hex(key.getBytes(ISO_8859_1));
  }

  /** A hash as somebody wrote it, in the form that {@link #hash} gives. */
  public static Optional<String> parseHash(String text) {
    return Optional.of(text.strip().toLowerCase(Locale.ROOT)).filter(ApiKeys::isHash);
  }

  private static boolean isHash(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (!HexFormat.isHexDigit(text.charAt(i))) {
        return false;
      }
    }
    return text.length() == HASH_DIGITS;
  }

  @Override
  public Runnable prepare(SluiceProperties properties) {
    Index next = index(properties.apiKeys());
    return () -> index = next;
  }

  private static Index index(List<ApiKey> keys) {
    Index index = new Index(new HashMap<>(), new HashMap<>());
    for (int i = 0; i < keys.size(); i++) {
      try {
        add(keys.get(i), index);
      } catch (ConfigurationException error) {
        throw error.at("sluice.api-keys[" + i + "]");
      }
    }
    return index;
  }

  private static void add(ApiKey key, Index index) {
    Optional<String> hash = parseHash(key.sha256());
    if (key.user().isBlank() || hash.isEmpty()) {
      throw new ConfigurationException("needs a 'user', and the key's 'sha256' as 64 hex digits.");
    }
    if (!key.claims().isEmpty()) {
      Claims.check(key.claims());
    }
    if (index.byHash.put(hash.get(), Identity.of(key.user(), key.plan(), key.claims())) != null) {
      throw new ConfigurationException("an earlier entry has the same 'sha256'.");
    }
    if (!key.plan().isEmpty()) {
      index.planByUser.putIfAbsent(key.user(), key.plan());
    }
  }

  public @Nullable Identity ownerOf(String sha256) {
    return index.byHash.get(sha256);
  }

  /** The plan of the user's first entry that has one. */
  public Optional<String> planOf(String user) {
    return Optional.ofNullable(index.planByUser.get(user));
  }

  public boolean isEmpty() {
    return index.byHash.isEmpty();
  }
}
