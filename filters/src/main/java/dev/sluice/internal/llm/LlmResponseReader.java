package dev.sluice.internal.llm;

import dev.sluice.internal.http.Result;
import dev.sluice.internal.upstream.Meter;
import dev.sluice.internal.upstream.Reading;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Reads the usage from one response of an LLM's API, plain or streamed. */
final class LlmResponseReader implements Meter.Reader {
  private final UsageReport report;
  private final boolean dropsUsage;

  private boolean isError;
  private boolean isStream;
  private boolean isWhole;
  private @Nullable EventScanner events;
  private @Nullable JsonFeed document;

  /**
   * Starts to read one response.
   *
   * @param dropsUsage whether the client is to be spared an event that has only usage
   * @param expected the format of the request's path, if that is known
   */
  LlmResponseReader(boolean dropsUsage, @Nullable ApiFormat expected) {
    this.dropsUsage = dropsUsage;
    this.report = new UsageReport(expected);
  }

  @Override
  public void onHead(int status, HttpHeaders headers) {
    isError = status >= 300;
    if (!headers.get(HttpHeaderNames.CONTENT_ENCODING, "identity").equalsIgnoreCase("identity")) {
      return; // Compressed though it was asked not to be, it passes unread.
    }
    String type = headers.get(HttpHeaderNames.CONTENT_TYPE, "").toLowerCase(Locale.ROOT);
    isStream = Result.isStream(type);
    if (!type.contains("event-stream")) {
      document = new JsonFeed(report);
    }
    // The SDKs read events whatever their type, so a server may get away with text/plain or none.
    if (!type.contains("json")) {
      boolean drops = dropsUsage && document == null;
      events = new EventScanner(report, drops);
      if (drops) {
        headers.remove(HttpHeaderNames.CONTENT_LENGTH);
      }
    }
  }

  @Override
  public byte[] onChunk(byte[] chunk) {
    if (document != null) {
      document.feed(chunk, 0, chunk.length);
    }
    return events == null ? chunk : events.scan(chunk);
  }

  @Override
  public byte[] onEnd() {
    isWhole = document != null && document.end();
    return events == null ? Meter.Reader.super.onEnd() : events.end();
  }

  @Override
  public Reading reading() {
    if (isError) {
      return report.ofError();
    }
    return isStream || (events != null && !isWhole)
        ? report.ofStream()
        : report.ofDocument(isWhole);
  }
}
