package dev.sluice.core.internal.async;

import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.Fuseable;
import reactor.core.publisher.Mono;

/**
 * {@code flatMap} for the hot path. Most steps of a decision already have their value, and then the
 * next runs at once: an operator for each would cost more than the steps do, and every later look
 * at the Reactor context would have to walk through it.
 *
 * <p>So a step may run before anybody subscribes, and never again. Use it where the caller is
 * itself deferred, as a filter is.
 */
public final class Monos {
  private Monos() {}

  public static <T, R> Mono<R> flatMapInline(Mono<T> source, Function<T, Mono<R>> next) {
    return isScalar(source) ? now(source, next, Mono::empty) : source.flatMap(next);
  }

  /** The same, with a step for a source that is empty. */
  public static <T, R> Mono<R> flatMapInline(
      Mono<T> source, Function<T, Mono<R>> next, Supplier<Mono<R>> otherwise) {
    return isScalar(source)
        ? now(source, next, otherwise)
        : source.singleOptional().flatMap(value -> value.map(next).orElseGet(otherwise));
  }

  /** Whether {@link Mono#block} would return, or throw, without subscribing. */
  public static boolean isScalar(Mono<?> source) {
    return source instanceof Fuseable.ScalarCallable;
  }

  /** Runs the step at once. What it throws becomes the result's error, as in {@link Mono#defer}. */
  public static <T> Mono<T> callNow(Supplier<? extends Mono<T>> step) {
    try {
      return step.get();
    } catch (RuntimeException failure) {
      return Mono.error(failure);
    }
  }

  private static <T, R> Mono<R> now(
      Mono<T> source, Function<T, Mono<R>> next, Supplier<Mono<R>> otherwise) {
    return callNow(
        () -> {
          T value = source.block();
          return value == null ? otherwise.get() : next.apply(value);
        });
  }
}
