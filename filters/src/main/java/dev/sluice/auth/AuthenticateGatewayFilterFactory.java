package dev.sluice.auth;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Values;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.key.VerifiesUser;
import dev.sluice.internal.usage.UsageRecorder;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;

/** {@code Authenticate}: verifies the user, for later filters and for the upstream. */
public final class AuthenticateGatewayFilterFactory
    extends SluiceFilterFactory<AuthenticateGatewayFilterFactory.Settings> {
  /** With {@code optional}, a request that presents nothing passes. Bad credentials never do. */
  record Settings(boolean optional) implements VerifiesUser {}

  private final CredentialVerifier verifier;
  private final JwtSettings jwt;
  private final UsageRecorder usage;
  private final FilterSupport support;

  AuthenticateGatewayFilterFactory(
      CredentialVerifier verifier, JwtSettings jwt, UsageRecorder usage, FilterSupport support) {
    super("optional");
    this.verifier = verifier;
    this.jwt = jwt;
    this.usage = usage;
    this.support = support;
  }

  @Override
  protected Settings read(Arguments arguments) {
    return new Settings(
        arguments.get(
            "optional", "false", text -> text.equalsIgnoreCase("optional") || Values.flag(text)));
  }

  @Override
  protected void check(Settings settings, RouteOutline route) {
    jwt.requireAudiences();
    if (route.earlier(Settings.class).anyMatch(other -> !other.optional() && settings.optional())) {
      throw new ConfigurationException(
          "an earlier Authenticate already requires a user, so 'optional' would do nothing.");
    }
  }

  @Override
  protected @Nullable String obstacleToDeciding(Settings settings) {
    return null;
  }

  @Override
  protected GatewayFilter create(Settings settings, String routeId) {
    verifier.consumers().follow();
    return new AuthenticateFilter(
        verifier,
        settings.optional(),
        routeId,
        usage,
        support.refusals(routeId, name()),
        support.outcomes("auth.requests", routeId, AuthenticateFilter.Outcome.class));
  }
}
