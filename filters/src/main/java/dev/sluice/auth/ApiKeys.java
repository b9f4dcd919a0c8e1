package dev.sluice.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.internal.config.Reloadable;
import dev.sluice.internal.config.SluiceProperties;
import dev.sluice.internal.config.SluiceProperties.ApiKey;
import dev.sluice.internal.key.Identity;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The users of {@code sluice.api-keys}, by the hashes of their keys. */
final class ApiKeys implements Reloadable {
  private volatile Map<String, Identity> byHash;

  ApiKeys(List<ApiKey> keys) {
    this.byHash = index(keys);
  }

  @Override
  public Runnable prepare(SluiceProperties properties) {
    Map<String, Identity> next = index(properties.apiKeys());
    return () -> byHash = next;
  }

  private static Map<String, Identity> index(List<ApiKey> keys) {
    Map<String, Identity> users = new HashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      ApiKey key = keys.get(i);
      String place = "sluice.api-keys[" + i + "]";
      String hash = key.sha256().strip().toLowerCase(Locale.ROOT);
      if (key.user().isBlank() || !hash.matches("\\p{XDigit}{64}")) {
        throw new ConfigurationException("needs a 'user', and the key's 'sha256' as 64 hex digits.")
            .at(place);
      }
      Identity user = new Identity(key.user(), Map.of("sub", key.user(), "plan", key.plan()));
      if (users.put(hash, user) != null) {
        throw new ConfigurationException("an earlier entry has the same 'sha256'.").at(place);
      }
    }
    return users;
  }

  /** The lookup's timing can reveal a hash at most, and a hash does not reveal its key. */
  Optional<Identity> ownerOf(String key) {
    return Optional.ofNullable(byHash.get(Digest.hex(key.getBytes(ISO_8859_1))));
  }

  Optional<String> planOf(String user) {
    return byHash.values().stream()
        .filter(owner -> owner.name().equals(user) && !owner.plan().isEmpty())
        .map(Identity::plan)
        .findFirst();
  }

  boolean isEmpty() {
    return byHash.isEmpty();
  }
}
