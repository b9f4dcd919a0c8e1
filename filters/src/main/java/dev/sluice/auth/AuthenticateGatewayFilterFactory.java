package dev.sluice.auth;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Values;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.filter.OutcomeCounters;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Refusals;
import dev.sluice.internal.http.RequestNotes;
import dev.sluice.internal.http.ReservedHeaders;
import dev.sluice.internal.key.Identity;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** {@code Authenticate}: verifies the user, for later filters and for the upstream. */
public final class AuthenticateGatewayFilterFactory
    extends SluiceFilterFactory<AuthenticateGatewayFilterFactory.Settings> {
  private static final String USER = "X-Sluice-User";
  private static final Pattern NOT_IN_A_DESCRIPTION = Pattern.compile("[^ -~]|[\"\\\\]");

  /** With {@code optional}, a request that presents nothing passes. Bad credentials never do. */
  record Settings(boolean optional) {}

  enum Outcome {
    VERIFIED,
    ANONYMOUS,
    REFUSED
  }

  private final CredentialVerifier verifier;
  private final JwtSettings jwt;
  private final FilterSupport support;

  AuthenticateGatewayFilterFactory(
      CredentialVerifier verifier, JwtSettings jwt, FilterSupport support) {
    super("optional");
    this.verifier = verifier;
    this.jwt = jwt;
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
    Refusals refusals = support.refusals(routeId, name());
    OutcomeCounters<Outcome> outcomes = support.outcomes("auth.requests", routeId, Outcome.class);
    return (exchange, chain) ->
        refusals.answering(
            exchange,
            verifier
                .verify(exchange.getRequest().getHeaders())
                .doOnError(
                    RefusalException.class, refusal -> challenge(refusal.problem(), exchange))
                .switchIfEmpty(
                    settings.optional() ? Mono.empty() : Mono.error(this::missingCredentials))
                .doOnSuccess(
                    user -> outcomes.count(user == null ? Outcome.ANONYMOUS : Outcome.VERIFIED))
                .doOnError(refusal -> outcomes.count(Outcome.REFUSED))
                .map(user -> withUser(user, exchange))
                .defaultIfEmpty(exchange)
                .flatMap(chain::filter));
  }

  /** RFC 6750 names an error only for credentials that were sent. */
  private static void challenge(Problem problem, ServerWebExchange exchange) {
    if (problem.status().isSameCodeAs(HttpStatus.UNAUTHORIZED)) {
      String description = NOT_IN_A_DESCRIPTION.matcher(problem.detail()).replaceAll("?");
      exchange
          .getResponse()
          .getHeaders()
          .set(
              HttpHeaders.WWW_AUTHENTICATE,
              "Bearer error=\"invalid_token\", error_description=\"" + description + "\"");
    }
  }

  private RefusalException missingCredentials() {
    return CredentialVerifier.unauthorized(
        verifier.acceptsNothing()
            ? "The gateway has neither API keys nor a JWT issuer, so it can verify nobody."
            : "Send a bearer token or an X-Api-Key.");
  }

  private static ServerWebExchange withUser(Identity user, ServerWebExchange exchange) {
    RequestNotes.noteUser(exchange, user.name());
    user.attachTo(exchange);
    return exchange
        .mutate()
        .principal(Mono.just(user))
        .request(request -> request.header(USER, ReservedHeaders.encode(user.name())))
        .build();
  }
}
