package dev.sluice.key;

import java.util.function.Function;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * One of the terms that {@code +} joins in a key source.
 *
 * @param name its one spelling, such as {@code header:x-user}
 * @param reader gives the request's value, and no element if it is missing or empty
 */
record Part(Kind kind, String name, Function<ServerWebExchange, Mono<String>> reader) {

  enum Kind {
    USER(false),
    IP(false),
    ROUTE(false),
    PATH(false),
    HEADER(true),
    QUERY(true),
    COOKIE(true),
    BODY(true),
    BEAN(true);

    /** Whether a value may be a credential. */
    final boolean secret;

    Kind(boolean secret) {
      this.secret = secret;
    }
  }

  /** What follows the colon. */
  String argument() {
    return name.substring(name.indexOf(':') + 1);
  }
}
