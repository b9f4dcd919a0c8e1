package dev.sluice.internal.key;

import static java.util.stream.Collectors.joining;

import dev.sluice.core.internal.key.KeyTerm;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.http.RefusalException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import tools.jackson.core.JsonPointer;

/** A key source with up to one wildcard term, which yields a key for each element of an array. */
public final class KeyListSource {
  /** A key for each different value as it was written, in the order of first appearance. */
  public record KeyList(List<Key> keys) {
    @Override
    public String toString() {
      return keys.stream().map(Key::toString).collect(joining(","));
    }
  }

  private record Wildcard(int termIndex, KeyTerm term, JsonPointer pointer) {}

  private final KeySource source;
  private final int maxKeys;
  private final @Nullable Wildcard wildcard;
  private final KeySource otherTerms;

  public KeyListSource(KeySource source, int maxKeys) {
    List<KeyTerm> terms = source.spec().terms();
    this.source = source;
    this.maxKeys = maxKeys;
    this.wildcard =
        IntStream.range(0, terms.size())
            .filter(i -> BodyValues.hasWildcard(terms.get(i)))
            .mapToObj(
                i -> new Wildcard(i, terms.get(i), JsonPointer.compile(terms.get(i).argument())))
            .findFirst()
            .orElse(null);
    this.otherTerms = wildcard == null ? source : source.withoutTerm(wildcard.termIndex);
  }

  /** See {@link KeySource#checkAgainst}. */
  public void checkAgainst(RouteOutline route) {
    otherTerms.checkAgainst(route);
  }

  /** Fails as {@link KeySource#required} does, and with 400 for more than the maximum of keys. */
  public Mono<KeyList> required(ServerWebExchange exchange) {
    Mono<Key> others = otherTerms.required(exchange);
    if (wildcard == null) {
      return others.map(key -> new KeyList(List.of(key)));
    }
    return others.zipWhen(
        key -> BodyValues.at(exchange, wildcard.pointer),
        (key, found) -> new KeyList(expand(key, wildcard, found)));
  }

  private List<Key> expand(Key others, Wildcard wildcard, List<String> found) {
    List<String> elements = found.stream().distinct().toList();
    if (elements.isEmpty() || elements.stream().anyMatch(String::isBlank)) {
      throw RefusalException.badRequest(
          "The request needs one value in each element of "
              + wildcard.term
              + ", and one element at least.");
    }
    if (elements.size() > maxKeys) {
      throw RefusalException.badRequest(
          "The request has %d different values for %s. Send at most %d."
              .formatted(elements.size(), wildcard.term, maxKeys));
    }
    return elements.stream()
        .map(
            element -> {
              List<String> values = new ArrayList<>(others.values());
              values.add(wildcard.termIndex, element);
              return new Key(source, values);
            })
        .toList();
  }
}
