package dev.sluice.code;

import dev.sluice.core.internal.key.KeySpec;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.internal.activity.FilterActivity;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.filter.FilterSupport;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.ReservedHeaders;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.Secret;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The arguments {@code name} and {@code to} of both filters, which find a request's recipient. */
record Recipients(String name, KeySource to, Secret secret) {
  private static final String HEADER = "X-Sluice-Recipient";
  private static final int MAX_LENGTH = 320;

  /** Stands for the two filters' key sources, which may differ. */
  private static final KeySpec ANY_SOURCE = KeySpec.parse("bean:recipient");

  /** One recipient. Only the id, an HMAC, may be stored or logged. */
  record Recipient(String id, String header, Secret secret) implements FilterActivity.HasSubject {
    @Override
    public Subject subjectIn(String name) {
      return Subject.of(name, toString(), Digest.of(List.of(id)), ANY_SOURCE);
    }

    String hash(String code) {
      return secret.nameOf(List.of(id, code));
    }

    ServerWebExchange addTo(ServerWebExchange exchange, Consumer<HttpHeaders> more) {
      return exchange
          .mutate()
          .request(request -> request.header(HEADER, header).headers(more))
          .build();
    }

    @Override
    public String toString() {
      return "#" + id;
    }
  }

  static Recipients read(Arguments arguments, FilterSupport support) {
    return new Recipients(
        arguments.optional("name", name -> name).orElseThrow(() -> Arguments.missing("name")),
        support.keys().read(arguments, "to").orElseThrow(() -> Arguments.missing("to")),
        support.secret());
  }

  void check(RouteOutline route) {
    to.checkAgainst(route);
    secret.require();
  }

  /**
   * The id leaves the key source out, since the two routes may find a recipient in other places.
   */
  Mono<Recipient> of(ServerWebExchange exchange) {
    return to.required(exchange).map(this::of);
  }

  Recipient of(Key key) {
    String text = String.join("+", key.values());
    if (text.length() > MAX_LENGTH) {
      throw RefusalException.badRequest(
          "A recipient is at most " + MAX_LENGTH + " characters long.");
    }
    String id = secret.nameOf(Stream.concat(Stream.of(name), key.values().stream()).toList());
    return new Recipient(id, ReservedHeaders.encode(text), secret);
  }
}
