package dev.sluice.internal.llm;

import dev.sluice.internal.upstream.Meter;
import dev.sluice.internal.upstream.Metering;
import dev.sluice.internal.upstream.Reading;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** A cost that any API states in its JSON response, which is read as it passes. */
public final class StatedCost {
  private final PointerTable<Boolean> place = new PointerTable<>();

  /** Throws {@link IllegalArgumentException} if the text is no JSON pointer. */
  public StatedCost(String pointer) {
    place.putIfAbsent(pointer, true);
  }

  /**
   * Is empty unless the response is whole and has a number there. Of several, the largest counts.
   */
  public Mono<Reading> of(ServerWebExchange exchange) {
    return Metering.of(exchange)
        .meter(this, CostMeter.class, CostMeter::new)
        .reading()
        .filter(Reading::isFinal);
  }

  private final class CostMeter extends Meter {
    CostMeter() {
      super(Reading.UNKNOWN);
    }

    @Override
    protected Reader newReader() {
      return new CostReader();
    }
  }

  private final class CostReader implements Meter.Reader {
    private long cost = -1;
    private boolean isWhole;
    private final JsonFeed document =
        new JsonFeed(
            (token, json) -> {
              if (token.isScalarValue() && place.get(json.position()) != null) {
                cost = Math.max(cost, json.count());
              }
            });

    @Override
    public byte[] onChunk(byte[] chunk) {
      document.feed(chunk, 0, chunk.length);
      return chunk;
    }

    @Override
    public byte[] onEnd() {
      isWhole = document.end();
      return Meter.Reader.super.onEnd();
    }

    @Override
    public Reading reading() {
      return isWhole && cost >= 0 ? new Reading(cost, true) : Reading.UNKNOWN;
    }
  }
}
