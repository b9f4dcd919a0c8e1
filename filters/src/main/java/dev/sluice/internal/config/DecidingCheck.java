package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.factory.GatewayFilterFactory;
import org.springframework.cloud.gateway.route.RouteDefinition;

/** Finds what a route could not do with {@code sluice.mode: decide}, or would do to no effect. */
final class DecidingCheck {
  private DecidingCheck() {}

  static void checkMetadata(RouteDefinition route) {
    if (route.getMetadata().containsKey("cors")) {
      throw refusal("the proxy or the upstream must handle CORS").at("metadata 'cors'");
    }
  }

  @SuppressWarnings("unchecked") // The settings are those that this very factory read.
  static void checkFilter(GatewayFilterFactory<?> factory, Object settings) {
    String obstacle =
        factory instanceof SluiceFilterFactory<?> sluice
            ? ((SluiceFilterFactory<Object>) sluice).obstacleToDeciding(settings)
            : stockObstacle(factory.name());
    if (obstacle != null) {
      throw refusal(obstacle).at("filter " + factory.name());
    }
  }

  private static @Nullable String stockObstacle(String filter) {
    return switch (filter) {
      case "RequestRateLimiter", "RequestHeaderSize" -> null;
      case "RequestSize", "CacheRequestBody" -> "it needs the request's body";
      case "Retry", "CircuitBreaker" -> "it needs the call to the upstream";
      default ->
          "it changes the request or the response, and the change would be lost. Make it in the"
              + " proxy that asks";
    };
  }

  private static ConfigurationException refusal(String obstacle) {
    return new ConfigurationException("does not work with sluice.mode: decide: " + obstacle + ".");
  }
}
