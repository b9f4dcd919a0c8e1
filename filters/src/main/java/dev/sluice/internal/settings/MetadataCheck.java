package dev.sluice.internal.settings;

import dev.sluice.core.internal.config.Spelling;
import java.util.List;
import java.util.Map;
import org.springframework.cloud.gateway.support.RouteMetadataUtils;
import org.springframework.core.Conventions;

/** Finds misspelt names in a route's {@code metadata}, where any name binds and has no effect. */
public final class MetadataCheck {

  private static final List<String> TIMEOUTS =
      List.of(RouteMetadataUtils.CONNECT_TIMEOUT_ATTR, RouteMetadataUtils.RESPONSE_TIMEOUT_ATTR);

  private static final List<String> CORS_RULES =
      List.of(
          "allowedOrigins",
          "allowedOriginPatterns",
          "allowedMethods",
          "allowedHeaders",
          "exposedHeaders",
          "allowCredentials",
          "allowPrivateNetwork",
          "maxAge");

  private MetadataCheck() {}

  /** Names that resemble none of the known ones are the user's own notes. */
  public static void check(Map<String, Object> metadata) {
    for (String name : metadata.keySet()) {
      if (Spelling.find(name, TIMEOUTS).isEmpty() && Spelling.nearest(name, TIMEOUTS).isPresent()) {
        throw Spelling.unknown("metadata", name, TIMEOUTS);
      }
    }
    if (metadata.get("cors") instanceof Map<?, ?> rules) {
      for (Object name : rules.keySet()) {
        if (!CORS_RULES.contains(Conventions.attributeNameToPropertyName(name.toString()))) {
          throw Spelling.unknown("CORS rule", name.toString(), CORS_RULES);
        }
      }
    }
  }
}
