package dev.sluice.internal.transport;

import io.netty.handler.codec.http.HttpHeaders;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Sees one attempt's response as it arrives, on its event loop, and may leave parts of it out. */
public interface ResponseTap {
  /** Passes everything. */
  ResponseTap NONE = new ResponseTap() {};

  /** Gives each attempt at a request its tap. */
  interface Source {
    Source NONE = trySend -> trySend.getAsBoolean() ? ResponseTap.NONE : null;

    /** Null if the request must not leave, because this source or {@code trySend} says so. */
    @Nullable ResponseTap open(BooleanSupplier trySend);
  }

  /** The headers may be changed. A tap that leaves bytes out removes {@code Content-Length}. */
  default void onHead(int status, HttpHeaders headers) {}

  /** Returns what is to be passed on, which may be nothing. */
  default byte[] onChunk(byte[] chunk) {
    return chunk;
  }

  /** Is called once, however the attempt ends. Returns what the tap has held back. */
  default byte[] onEnd() {
    return new byte[0];
  }
}
