package dev.sluice.auth;

import dev.sluice.config.Arguments;
import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.RouteOutline;
import dev.sluice.config.SluiceFilterFactory;
import dev.sluice.config.Values;
import dev.sluice.filter.FilterKit;
import dev.sluice.filter.Outcomes;
import dev.sluice.http.Refusal;
import dev.sluice.http.Refusals;
import dev.sluice.http.VouchedHeaders;
import dev.sluice.key.Identity;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** {@code Authenticate}: verifies the user, for later filters and for the upstream. */
public final class AuthenticateGatewayFilterFactory
    extends SluiceFilterFactory<AuthenticateGatewayFilterFactory.Settings> {
  private static final String USER = "X-Sluice-User";

  /** With {@code optional}, a request that presents nothing passes. Bad credentials never do. */
  record Settings(boolean optional) {}

  enum Outcome {
    VERIFIED,
    ANONYMOUS,
    REFUSED
  }

  private final Credentials credentials;
  private final FilterKit kit;

  AuthenticateGatewayFilterFactory(Credentials credentials, FilterKit kit) {
    super("optional");
    this.credentials = credentials;
    this.kit = kit;
  }

  @Override
  protected Settings read(Arguments arguments) {
    return new Settings(
        arguments.get(
            "optional", "false", text -> text.equalsIgnoreCase("optional") || Values.flag(text)));
  }

  @Override
  protected void check(Settings settings, RouteOutline route) {
    if (route.earlier(Settings.class).anyMatch(other -> !other.optional() && settings.optional())) {
      throw new ConfigurationMistake(
          "an earlier Authenticate already requires a user, so 'optional' would do nothing.");
    }
  }

  @Override
  protected GatewayFilter create(Settings settings, String routeId) {
    Refusals refusals = kit.refusals(routeId, name());
    Outcomes<Outcome> outcomes = kit.outcomes("auth.requests", routeId, Outcome.class);
    return (exchange, chain) ->
        refusals.answering(
            exchange,
            credentials
                .verify(exchange.getRequest().getHeaders())
                .switchIfEmpty(
                    settings.optional() ? Mono.empty() : Mono.error(this::nothingPresented))
                .doOnSuccess(
                    user -> outcomes.count(user == null ? Outcome.ANONYMOUS : Outcome.VERIFIED))
                .doOnError(refusal -> outcomes.count(Outcome.REFUSED))
                .map(user -> as(user, exchange))
                .defaultIfEmpty(exchange)
                .flatMap(chain::filter));
  }

  private Refusal nothingPresented() {
    return Credentials.unauthorized(
        credentials.acceptsNothing()
            ? "The gateway has neither API keys nor a JWT issuer, so it can verify nobody."
            : "Send a bearer token or an X-Api-Key.");
  }

  private static ServerWebExchange as(Identity user, ServerWebExchange exchange) {
    return exchange
        .mutate()
        .principal(Mono.just(user))
        .request(request -> request.header(USER, VouchedHeaders.encode(user.name())))
        .build();
  }
}
