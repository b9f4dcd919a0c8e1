package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.config.SluiceProperties.Mode;
import java.net.URI;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.route.RouteDefinition;

/**
 * Supplies each route's URI. A deciding gateway needs none, but Gateway builds no route without
 * one.
 */
public final class RouteUris {
  private static final URI NO_UPSTREAM = URI.create("no://op");

  /** What follows the supposed scheme of {@code orders:8080/path}. */
  private static final Pattern PORT_AND_PATH = Pattern.compile("\\d+(/.*)?");

  private final boolean dedicated;
  private final Mode mode;

  RouteUris(boolean dedicated, Mode mode) {
    this.dedicated = dedicated;
    this.mode = mode;
  }

  /** Throws {@link ConfigurationException} if the URI is missing or has no scheme. */
  public URI of(RouteDefinition route) {
    URI uri = route.getUri();
    if (uri == null) {
      if (mode == Mode.DECIDE) {
        return NO_UPSTREAM;
      }
      throw new ConfigurationException(
          "it needs a 'uri'."
              + (dedicated ? " To decide for another proxy, set sluice.mode: decide." : ""));
    }
    if (uri.getScheme() == null || PORT_AND_PATH.matcher(uri.getSchemeSpecificPart()).matches()) {
      throw new ConfigurationException("the uri '" + uri + "' needs a scheme, such as http://.");
    }
    return uri;
  }
}
