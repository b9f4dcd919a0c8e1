package dev.sluice.auth;

import static dev.sluice.internal.key.ApiKeyHeaders.isGenerated;

import dev.sluice.core.StoreUnavailableException;
import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.key.AddressKeys;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Requests;
import dev.sluice.internal.key.ApiKeyHeaders;
import dev.sluice.internal.key.ApiKeys;
import dev.sluice.internal.key.ClientAddresses;
import dev.sluice.internal.key.ConsumerDirectory;
import dev.sluice.internal.key.ConsumerDirectory.Account;
import dev.sluice.internal.key.ConsumerDirectory.Presence;
import dev.sluice.internal.key.Identity;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Verifies what a request presents: a JWT, a key of {@code sluice.api-keys}, or a consumer's. */
record CredentialVerifier(
    ApiKeys apiKeys,
    ConsumerDirectory consumers,
    @Nullable JwtVerifier tokens,
    ClientAddresses addresses) {

  /**
   * Gives the user, as a scalar Mono if the gateway knows the credential. It is empty if the
   * request presents nothing, and fails with a {@link RefusalException}, a {@link
   * DisabledUserException} or the store's failure.
   */
  Mono<Identity> verify(ServerWebExchange exchange, boolean optional) {
    try {
      return verifyPresented(exchange, optional);
    } catch (RefusalException ambiguous) {
      return Mono.error(ambiguous);
    }
  }

  private Mono<Identity> verifyPresented(ServerWebExchange exchange, boolean optional) {
    HttpHeaders headers = exchange.getRequest().getHeaders();
    String bearer = ApiKeyHeaders.bearerToken(Requests.only(headers, HttpHeaders.AUTHORIZATION));
    if (bearer != null && tokens != null) {
      return verifyBearer(bearer, tokens, exchange);
    }
    String apiKey = Requests.only(headers, ApiKeyHeaders.API_KEY);
    if (StringUtils.hasText(apiKey)) {
      return verifyKey(apiKey, exchange, CredentialVerifier::unknownKey);
    }
    String googleKey = Requests.only(headers, ApiKeyHeaders.GOOGLE_API_KEY);
    String key =
        StringUtils.hasText(googleKey) && (bearer == null || !isGenerated(bearer))
            ? googleKey
            : bearer;
    if (!StringUtils.hasText(key)) {
      return Mono.empty();
    }
    // These two headers may also hold a credential that only the upstream knows.
    return optional && !isGenerated(key)
        ? verifyOrPassOn(key, exchange)
        : verifyKey(key, exchange, CredentialVerifier::unknownKey);
  }

  /**
   * A token that cannot be looked up, in an outage or among too many unknown ones, passes without a
   * user. So would the request, had it left the token out.
   */
  private Mono<Identity> verifyOrPassOn(String token, ServerWebExchange exchange) {
    return verifyKey(token, exchange, Mono::empty)
        .onErrorComplete(
            failure ->
                failure instanceof StoreUnavailableException
                    || failure instanceof RefusalException);
  }

  /** Beside an issuer, a bearer token that is no key is left to the decoder to accept or refuse. */
  private Mono<Identity> verifyBearer(String token, JwtVerifier jwts, ServerWebExchange exchange) {
    if (isGenerated(token)) {
      return verifyKey(token, exchange, CredentialVerifier::unknownKey);
    }
    Supplier<Mono<Identity>> asJwt =
        () -> Monos.flatMapInline(jwts.verify(token), this::withConsumer);
    return looksLikeJwt(token) ? asJwt.get() : verifyKey(token, exchange, asJwt);
  }

  /** Base64 of a JSON object, and at least two more parts. */
  private static boolean looksLikeJwt(String token) {
    return token.startsWith("eyJ") && token.indexOf('.') != token.lastIndexOf('.');
  }

  private Mono<Identity> verifyKey(
      String key, ServerWebExchange exchange, Supplier<Mono<Identity>> ifUnknown) {
    String sha256 = ApiKeys.hash(key);
    Identity configured = apiKeys.ownerOf(sha256);
    if (configured != null) {
      ApiKeyHeaders.noteAccepted(exchange, key);
      return withConsumer(configured);
    }
    return Monos.flatMapInline(
        ownerOf(key, sha256, exchange),
        owner -> {
          ApiKeyHeaders.noteAccepted(exchange, key);
          return unlessDisabled(owner, owner.user());
        },
        ifUnknown);
  }

  /** A gateway with other credentials and no sign of consumers does not depend on the store. */
  private Mono<Account> ownerOf(String key, String sha256, ServerWebExchange exchange) {
    Presence presence = isGenerated(key) ? Presence.SOME : consumers.presence();
    if (presence == Presence.NONE) {
      return Mono.empty();
    }
    Mono<Account> owner =
        consumers.byKey(sha256, () -> AddressKeys.of(addresses.of(exchange.getRequest())));
    return presence == Presence.UNKNOWN && hasConfiguredCredentials()
        ? owner.onErrorComplete(StoreUnavailableException.class)
        : owner;
  }

  /** A consumer with the user's name adds its plan and claims, or refuses the user. */
  private Mono<Identity> withConsumer(Identity user) {
    return Monos.flatMapInline(
        consumers.byId(user.name()),
        account -> unlessDisabled(account, user.overriddenBy(account.user())),
        () -> Mono.just(user));
  }

  private static Mono<Identity> unlessDisabled(Account account, Identity user) {
    return account.disabled() ? Mono.error(new DisabledUserException(user)) : Mono.just(user);
  }

  private static Mono<Identity> unknownKey() {
    return Mono.error(unauthorized("The API key is not known."));
  }

  static RefusalException unauthorized(String detail) {
    return new RefusalException(Problem.of(HttpStatus.UNAUTHORIZED, detail));
  }

  boolean acceptsNothing() {
    return !hasConfiguredCredentials() && consumers.presence() == Presence.NONE;
  }

  private boolean hasConfiguredCredentials() {
    return tokens != null || !apiKeys.isEmpty();
  }
}
