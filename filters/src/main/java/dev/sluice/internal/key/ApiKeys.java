package dev.sluice.internal.key;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.internal.config.Reloadable;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.ApiKey;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The users of {@code sluice.api-keys}, by the hashes of their keys. */
public final class ApiKeys implements Reloadable {
  private volatile Map<String, Identity> byHash;

  ApiKeys(List<ApiKey> keys) {
    this.byHash = index(keys);
  }

  /** Keys are looked up by this. A look-up's timing can reveal the hash at most, never the key. */
  public static String hash(String key) {
    return Digest.hex(key.getBytes(ISO_8859_1));
  }

  /** A hash as somebody wrote it, in the form that {@link #hash} gives. */
  public static Optional<String> parseHash(String text) {
    return Optional.of(text.strip().toLowerCase(Locale.ROOT))
        .filter(hash -> hash.matches("\\p{XDigit}{64}"));
  }

  @Override
  public Runnable prepare(SluiceProperties properties) {
    Map<String, Identity> next = index(properties.apiKeys());
    return () -> byHash = next;
  }

  private static Map<String, Identity> index(List<ApiKey> keys) {
    Map<String, Identity> users = new LinkedHashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      try {
        add(keys.get(i), users);
      } catch (ConfigurationException error) {
        throw error.at("sluice.api-keys[" + i + "]");
      }
    }
    return users;
  }

  private static void add(ApiKey key, Map<String, Identity> users) {
    Optional<String> hash = parseHash(key.sha256());
    if (key.user().isBlank() || hash.isEmpty()) {
      throw new ConfigurationException("needs a 'user', and the key's 'sha256' as 64 hex digits.");
    }
    Claims.check(key.claims());
    if (users.put(hash.get(), Identity.of(key.user(), key.plan(), key.claims())) != null) {
      throw new ConfigurationException("an earlier entry has the same 'sha256'.");
    }
  }

  public @Nullable Identity ownerOf(String sha256) {
    return byHash.get(sha256);
  }

  /** The plan of the user's first entry that has one. */
  public Optional<String> planOf(String user) {
    return byHash.values().stream()
        .filter(owner -> owner.name().equals(user) && !owner.plan().isEmpty())
        .map(Identity::plan)
        .findFirst();
  }

  public boolean isEmpty() {
    return byHash.isEmpty();
  }
}
