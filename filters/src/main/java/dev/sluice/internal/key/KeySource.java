package dev.sluice.internal.key;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.core.internal.key.AddressKeys;
import dev.sluice.core.internal.key.KeySpec;
import dev.sluice.core.internal.key.KeyTerm;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Says who or what a filter counts, such as {@code user} or {@code header:X-Tenant+path:id}. */
public final class KeySource {
  private static final Logger log = LoggerFactory.getLogger(KeySource.class);

  private final List<Part> parts;
  private final KeySpec spec;
  private final boolean hidesValues;
  private final boolean clientWritable;
  private final ClientAddresses addresses;
  private final List<Part> claims;
  private final AtomicBoolean warnedOfMissingClaim = new AtomicBoolean();

  KeySource(List<Part> parts, boolean showValues, ClientAddresses addresses) {
    this(parts, new KeySpec(parts.stream().map(Part::term).toList()), showValues, addresses);
  }

  private KeySource(List<Part> parts, KeySpec spec, boolean showValues, ClientAddresses addresses) {
    this.parts = parts;
    this.spec = spec;
    this.hidesValues = !showValues && spec.mayBeCredential();
    this.clientWritable = spec.terms().stream().anyMatch(KeyTerm::isClientWritable);
    this.addresses = addresses;
    this.claims = parts.stream().filter(part -> part.term().kind() == KeyTerm.Kind.CLAIM).toList();
  }

  /** See {@link KeySpec#ignoringSpelling}. */
  public KeySource ignoringSpelling() {
    return new KeySource(parts, spec.ignoringSpelling(), !hidesValues, addresses);
  }

  /**
   * The request's key, or its client's address if a part is missing: such a request is neither
   * unlimited nor counted with everybody else's. A verified user who lacks a claim is counted by
   * user instead, because other customers may share the address.
   */
  public Mono<Key> keyOrAddress(ServerWebExchange exchange) {
    return Monos.flatMapInline(find(exchange), Mono::just, () -> fallback(exchange));
  }

  private Mono<Key> fallback(ServerWebExchange exchange) {
    if (claims.isEmpty()) {
      return Mono.just(addressOf(exchange));
    }
    return firstMissing(claims, exchange)
        .flatMap(claim -> RequestValues.user(exchange).doOnNext(user -> warnOnce(claim)))
        .map(user -> Key.byUser(this, user))
        .switchIfEmpty(Mono.fromSupplier(() -> addressOf(exchange)));
  }

  private void warnOnce(Part claim) {
    if (!warnedOfMissingClaim.getAndSet(true)) {
      OffLoop.run(
          () ->
              log.warn(
                  "A verified user has no {}. Such users are each counted by their name.",
                  claim.term()));
    }
  }

  private static Mono<Part> firstMissing(List<Part> parts, ServerWebExchange exchange) {
    return Flux.fromIterable(parts)
        .filterWhen(part -> part.reader().apply(exchange).hasElement().map(found -> !found))
        .next();
  }

  /**
   * The request's key. Without one, it fails with a {@link RefusalException}: 401 for a user, else
   * 400.
   */
  public Mono<Key> required(ServerWebExchange exchange) {
    return find(exchange).switchIfEmpty(Mono.defer(() -> missing(exchange)));
  }

  public Mono<Key> find(ServerWebExchange exchange) {
    return Monos.flatMapInline(values(exchange), values -> Mono.just(new Key(this, values)));
  }

  private Mono<Key> missing(ServerWebExchange exchange) {
    return firstMissing(parts, exchange)
        .defaultIfEmpty(parts.get(0))
        .flatMap(
            part ->
                Mono.error(
                    part.term().kind() == KeyTerm.Kind.USER
                        ? new RefusalException(
                            Problem.of(
                                HttpStatus.UNAUTHORIZED,
                                "This route needs a verified user. Send credentials."))
                        : RefusalException.badRequest(
                            "The request has no value for " + part.term() + ". Send one.")));
  }

  /** The value itself, if the request has it. */
  public Mono<String> value(ServerWebExchange exchange) {
    return Monos.flatMapInline(values(exchange), values -> Mono.just(String.join("+", values)));
  }

  /** The same; but a value that clients can write counts only from a trusted proxy. */
  public Mono<String> trustedValue(ServerWebExchange exchange) {
    return clientWritable && !addresses.cameThroughProxy(exchange.getRequest())
        ? Mono.empty()
        : value(exchange);
  }

  /** Whether a key is always one user's own. */
  public boolean isVerified() {
    return spec.terms().stream().anyMatch(KeyTerm::isVerified);
  }

  public boolean readsBody() {
    return parts.stream().anyMatch(part -> part.term().kind() == KeyTerm.Kind.BODY);
  }

  private Key addressOf(ServerWebExchange exchange) {
    return Key.byAddress(this, AddressKeys.of(addresses.of(exchange.getRequest())));
  }

  private Mono<List<String>> values(ServerWebExchange exchange) {
    if (parts.size() == 1) {
      return Monos.flatMapInline(
          parts.get(0).reader().apply(exchange), value -> Mono.just(List.of(value)));
    }
    return Flux.fromIterable(parts)
        .concatMap(part -> part.reader().apply(exchange))
        .collectList()
        .filter(values -> values.size() == parts.size());
  }

  /** Throws {@link ConfigurationException} if the route cannot supply one of the parts. */
  public void checkAgainst(RouteOutline route) {
    if (isVerified() && route.isAheadOf("Authenticate")) {
      throw new ConfigurationException(
          "it reads '%s' before Authenticate has verified it. List it after Authenticate, or key on 'ip'."
              .formatted(spec));
    }
    for (KeyTerm term : spec.terms()) {
      if (BodyValues.hasWildcard(term)) {
        throw new ConfigurationException(
            "'%s' has several values. Only Lock takes '*', and in one term of its key."
                .formatted(term));
      }
      String variable = term.argument().toLowerCase(Locale.ROOT);
      if (term.kind() == KeyTerm.Kind.PATH
          && route.variables().stream().noneMatch(variable::equalsIgnoreCase)) {
        throw route.variables().isEmpty()
            ? new ConfigurationException(
                "'%s' needs a predicate such as Path=/orders/{%s}.".formatted(term, variable))
            : Spelling.unknown("path variable", variable, route.variables());
      }
    }
  }

  /**
   * The key that an operator means by these values, one for each part, if this source could yield
   * it.
   */
  public Optional<Key> keyOf(List<String> written) {
    Optional<String> address = written.size() == 1 ? addressIn(written.get(0)) : Optional.empty();
    if (address.isPresent()) {
      return Optional.of(Key.byAddress(this, address.get()));
    }
    if (!claims.isEmpty() && written.size() == 1 && written.get(0).startsWith(Key.BY_USER)) {
      return Optional.of(Key.byUser(this, written.get(0).substring(Key.BY_USER.length())));
    }
    List<String> given =
        written.size() == 1 ? List.of(written.get(0).split("\\+", parts.size())) : written;
    if (given.size() != parts.size()) {
      return Optional.empty();
    }
    List<String> values =
        IntStream.range(0, parts.size())
            .boxed()
            .flatMap(i -> parts.get(i).term().normalize(given.get(i)).stream())
            .toList();
    return values.size() == parts.size() ? Optional.of(new Key(this, values)) : Optional.empty();
  }

  /**
   * The address by which a request without a value was counted. No user is named like one, so there
   * it needs no prefix.
   */
  private Optional<String> addressIn(String written) {
    if (isRoute() || toString().equals("ip")) {
      return Optional.empty();
    }
    if (written.startsWith(Key.BY_ADDRESS)) {
      return AddressKeys.parse(written.substring(Key.BY_ADDRESS.length()));
    }
    return toString().equals("user") ? AddressKeys.parse(written) : Optional.empty();
  }

  /** Values joined with {@code +}, in the spelling that their key has. */
  public String canonical(String joined) {
    return String.join("+", spec.canonical(List.of(joined.split("\\+", parts.size()))));
  }

  public boolean isRoute() {
    return parts.stream().allMatch(part -> part.term().kind() == KeyTerm.Kind.ROUTE);
  }

  KeySource withoutTerm(int index) {
    List<Part> others = new ArrayList<>(parts);
    others.remove(index);
    return new KeySource(others, false, addresses);
  }

  public KeySpec spec() {
    return spec;
  }

  boolean hidesValues() {
    return hidesValues;
  }

  /** The source's one spelling, whatever letter case and spaces it was written with. */
  @Override
  public String toString() {
    return spec.toString();
  }
}
