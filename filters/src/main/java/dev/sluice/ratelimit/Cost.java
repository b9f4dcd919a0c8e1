package dev.sluice.ratelimit;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.KeySource;
import dev.sluice.internal.key.KeySources;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The option {@code cost}: how many tokens a request takes. */
sealed interface Cost permits Cost.Fixed, Cost.FromRequest, LlmTokens {
  Pattern WHOLE_NUMBER = Pattern.compile("\\d{1,13}");

  static Cost parse(String text, KeySources keys) {
    if (text.toLowerCase(Locale.ROOT).matches("llm[^:]*|tokens?")) {
      throw new ConfigurationException("'" + text + "' is no cost. Did you mean 'llm-tokens'?");
    }
    return Character.isLetter(text.charAt(0))
        ? new FromRequest(keys.parse(text, false))
        : new Fixed(Values.number(text, 1, Limit.MAX_TOKENS));
  }

  /** A number of tokens, or -1 if the text is none. */
  static long parseTokens(@Nullable String text) {
    long tokens = text != null && WHOLE_NUMBER.matcher(text).matches() ? Long.parseLong(text) : -1;
    return tokens <= Limit.MAX_TOKENS ? tokens : -1;
  }

  Mono<Long> of(ServerWebExchange exchange);

  default Stream<KeySource> sources() {
    return Stream.empty();
  }

  record Fixed(long tokens) implements Cost {
    @Override
    public Mono<Long> of(ServerWebExchange exchange) {
      return Mono.just(tokens);
    }
  }

  record FromRequest(KeySource source) implements Cost {
    @Override
    public Mono<Long> of(ServerWebExchange exchange) {
      return source
          .value(exchange)
          .map(Cost::parseTokens)
          .filter(tokens -> tokens > 0)
          .switchIfEmpty(
              Mono.error(
                  () ->
                      RefusalException.badRequest(
                          "Give the request's cost in %s, as a whole number from 1 to %d."
                              .formatted(source, Limit.MAX_TOKENS))));
    }

    @Override
    public Stream<KeySource> sources() {
      return Stream.of(source);
    }
  }
}
