package dev.sluice.internal.http;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A body on the heap, in the pieces in which it came: one large array is costly to collect. */
public record Body(List<byte[]> chunks) {
  public static Body of(byte[] bytes) {
    return new Body(bytes.length == 0 ? List.of() : List.of(bytes));
  }

  public int size() {
    int size = 0;
    for (byte[] chunk : chunks) {
      size += chunk.length;
    }
    return size;
  }

  /** Whether it is best sent in one write, with its head. */
  public boolean isSmall() {
    return size() <= 64 * 1024;
  }

  /** Runs a parser on it: at once if it is small, and otherwise off the event loop. */
  public <T> Mono<T> parse(Function<Body, T> parser) {
    if (!isSmall()) {
      return Mono.fromCallable(() -> parser.apply(this)).subscribeOn(Schedulers.boundedElastic());
    }
    try {
      return Mono.just(parser.apply(this));
    } catch (RefusalException unreadable) {
      return Mono.error(unreadable);
    }
  }

  /** Reads it without a copy. */
  public InputStream stream() {
    return new SequenceInputStream(
        Collections.enumeration(chunks.stream().map(ByteArrayInputStream::new).toList()));
  }

  /** A body with other bytes between two offsets. It shares the chunks that do not change. */
  public Body replace(long fromOffset, long toOffset, byte[] replacement) {
    List<byte[]> edited = new ArrayList<>(chunks.size() + 2);
    addRange(0, fromOffset, edited);
    edited.add(replacement);
    addRange(toOffset, size(), edited);
    return new Body(edited);
  }

  private void addRange(long fromOffset, long toOffset, List<byte[]> target) {
    long offset = 0;
    for (byte[] chunk : chunks) {
      int from = (int) Math.max(0, fromOffset - offset);
      int to = (int) Math.min(chunk.length, toOffset - offset);
      if (from < to) {
        target.add(to - from == chunk.length ? chunk : Arrays.copyOfRange(chunk, from, to));
      }
      offset += chunk.length;
    }
  }

  public byte[] bytes() {
    if (chunks.size() == 1) {
      return chunks.get(0);
    }
    ByteBuffer whole = ByteBuffer.allocate(size());
    chunks.forEach(whole::put);
    return whole.array();
  }
}
