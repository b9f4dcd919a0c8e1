package dev.sluice.internal.key;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.key.AddressKeys;
import dev.sluice.core.internal.key.KeySpec;
import dev.sluice.core.internal.key.KeyTerm;
import dev.sluice.internal.config.Arguments;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import tools.jackson.core.JsonPointer;

/** Reads key sources from the configuration. */
public final class KeySources {
  private final ClientAddresses addresses;
  private final ListableBeanFactory beans;

  KeySources(ClientAddresses addresses, ListableBeanFactory beans) {
    this.addresses = addresses;
    this.beans = beans;
  }

  /** Reads an argument that is a key source, along with {@code show-key}. */
  public Optional<KeySource> read(Arguments arguments, String name) {
    return arguments.optional(
        name, text -> parse(text, arguments.get("show-key", "false", Values::flag)));
  }

  /** Reads the argument {@code key}, which defaults to {@code user}. */
  public KeySource readOrUser(Arguments arguments) {
    return read(arguments, "key")
        .orElseGet(() -> parse("user", arguments.get("show-key", "false", Values::flag)));
  }

  public ClientAddresses addresses() {
    return addresses;
  }

  public KeySource parse(String text, boolean showValues) {
    List<Part> parts = KeySpec.parse(text).terms().stream().map(this::part).toList();
    return new KeySource(parts, showValues, addresses);
  }

  private Part part(KeyTerm term) {
    return switch (term.kind()) {
      case USER -> new Part(term, RequestValues::user);
      case ROUTE -> new Part(term, exchange -> Mono.just(KeyTerm.EVERYBODY));
      case IP ->
          new Part(
              term, exchange -> Mono.just(AddressKeys.of(addresses.of(exchange.getRequest()))));
      case HEADER -> named(term, RequestValues::header);
      case COOKIE -> named(term, RequestValues::cookie);
      case QUERY -> named(term, RequestValues::query);
      case PATH -> named(term, RequestValues::pathVariable);
      case CLAIM -> new Part(term, exchange -> RequestValues.claim(exchange, term.argument()));
      case BODY -> body(term);
      case BEAN -> bean(term.argument());
    };
  }

  private static Part named(
      KeyTerm term, BiFunction<ServerWebExchange, String, List<String>> finder) {
    String name = term.toString();
    return new Part(
        term, exchange -> RequestValues.only(name, finder.apply(exchange, term.argument())));
  }

  private static Part body(KeyTerm term) {
    JsonPointer pointer = JsonPointer.compile(term.argument());
    String name = term.toString();
    return new Part(
        term,
        exchange ->
            Monos.flatMapInline(
                BodyValues.at(exchange, pointer), values -> RequestValues.only(name, values)));
  }

  private Part bean(String argument) {
    List<String> names = List.of(beans.getBeanNamesForType(KeyResolver.class));
    String name =
        (names.contains(argument) ? Optional.of(argument) : Spelling.find(argument, names))
            .orElseThrow(() -> Spelling.unknown("KeyResolver bean", argument, names));
    KeyResolver resolver = beans.getBean(name, KeyResolver.class);
    return new Part(
        new KeyTerm(KeyTerm.Kind.BEAN, name),
        exchange -> resolver.resolve(exchange).filter(StringUtils::hasText));
  }
}
