package dev.sluice.gateway;

import dev.sluice.internal.config.SluiceProperties.ApiKey;
import dev.sluice.internal.settings.RawSettings;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the usual entry of {@code sluice.api-keys} without the reflection of Boot's binder. */
final class PlainApiKey {
  private static final String CLAIMS = ".claims.";
  private static final Pattern CLAIM = Pattern.compile("\\.claims\\.[A-Za-z0-9][\\w-]*");

  private PlainApiKey() {}

  /**
   * Null if the entry needs the binder: it has a placeholder, a nested claim or another spelling.
   */
  static @Nullable ApiKey read(Map<String, Object> settings) {
    String user = "";
    String plan = "";
    String sha256 = "";
    Map<String, Object> claims = new LinkedHashMap<>();
    for (Map.Entry<String, Object> setting : settings.entrySet()) {
      Object value = RawSettings.withoutOrigin(setting.getValue());
      if (!isLiteral(value)) {
        return null;
      }
      String member = setting.getKey().substring(setting.getKey().indexOf(']') + 1);
      switch (member) {
        case ".user" -> user = value.toString();
        case ".plan" -> plan = value.toString();
        case ".sha256" -> sha256 = value.toString();
        default -> {
          if (!CLAIM.matcher(member).matches()) {
            return null;
          }
          claims.put(member.substring(CLAIMS.length()), value);
        }
      }
    }
    return new ApiKey(user, plan, claims, sha256);
  }

  private static boolean isLiteral(Object value) {
    return value instanceof String
        ? !RawSettings.hasPlaceholder(value)
        : value instanceof Number || value instanceof Boolean;
  }
}
