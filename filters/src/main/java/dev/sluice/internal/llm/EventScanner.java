package dev.sluice.internal.llm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads server-sent events into a {@link UsageReport} as they pass, in constant memory. A line may
 * end with LF, CR or both, and a chunk may end anywhere.
 *
 * <p>It can also drop the event that has usage and nothing else. The start of an unfinished event
 * is then held back until it shows output, ends, or is too large to be that event.
 */
final class EventScanner {
  static final int MAX_HELD_BYTES = 64 * 1024;

  private static final String DATA = "data:";
  private static final String DONE = "[DONE]";
  private static final String BYTE_ORDER_MARK = "\u00EF\u00BB\u00BF";
  private static final byte[] LINE_FEED = {'\n'};
  private static final byte[] NOTHING = {};

  private enum Line {
    /** It is not yet known whether the line starts with {@code data:}. */
    NAME,
    DATA,
    OTHER
  }

  private enum Data {
    NONE,
    /** So far, the data is white space or the start of {@code [DONE]}. */
    WORD,
    JSON,
    /** It cannot change the report. */
    SKIPPED,
    UNREADABLE
  }

  private final UsageReport report;
  private final boolean dropsUsage;

  private Line line = Line.NAME;
  private int nameLength;
  private boolean afterCarriageReturn;
  private Data data = Data.NONE;
  private int doneLength;
  private @Nullable JsonFeed json;

  /** The start of the current event, from earlier chunks. */
  private @Nullable ByteArrayOutputStream held;

  private boolean eventIsPassing;
  private boolean droppedLastEvent;

  // For the current chunk. Unless something is dropped or held, it passes as it is, with no output.
  private @Nullable ByteArrayOutputStream output;
  private int passFrom;
  private int eventFrom;

  EventScanner(UsageReport report, boolean dropsUsage) {
    this.report = report;
    this.dropsUsage = dropsUsage;
  }

  /** Returns what the client is to get now. */
  byte[] scan(byte[] chunk) {
    String text = new String(chunk, ISO_8859_1); // for its searches, which the JVM vectorizes
    passFrom = 0;
    eventFrom = 0;
    int nextCr = -1;
    int nextLf = -1;
    int at = 0;
    while (at < chunk.length) {
      boolean endsCrLf = afterCarriageReturn && chunk[at] == '\n';
      afterCarriageReturn = false;
      if (endsCrLf) {
        at = afterLineFeed(chunk, at);
        continue;
      }
      droppedLastEvent = false;
      nextCr = nextCr < at ? indexOrEnd(text, '\r', at) : nextCr;
      nextLf = nextLf < at ? indexOrEnd(text, '\n', at) : nextLf;
      int end = Math.min(nextCr, nextLf);
      readLine(chunk, text, at, end);
      if (end < chunk.length) {
        afterCarriageReturn = chunk[end] == '\r';
        endLine(chunk, end + 1);
      }
      at = end + 1;
    }
    return passed(chunk);
  }

  /** Takes an unfinished event as whole, as the SDKs do. Returns what is left for the client. */
  byte[] end() {
    boolean drop = endData();
    return drop || held == null ? NOTHING : held.toByteArray();
  }

  private static int indexOrEnd(String text, char wanted, int from) {
    int index = text.indexOf(wanted, from);
    return index < 0 ? text.length() : index;
  }

  /** The LF of a CRLF goes the way of its CR. */
  private int afterLineFeed(byte[] chunk, int at) {
    if (droppedLastEvent) {
      cut(chunk, at, at + 1);
    }
    if (eventFrom == at && held == null) {
      eventFrom = at + 1;
    }
    return at + 1;
  }

  private void readLine(byte[] chunk, String text, int from, int to) {
    int at = from;
    for (; line == Line.NAME && at < to; at++) {
      char next = text.charAt(at);
      if (next == DATA.charAt(nameLength)) {
        line = ++nameLength == DATA.length() ? Line.DATA : Line.NAME;
      } else if (nameLength > 0 || BYTE_ORDER_MARK.indexOf(next) < 0) {
        line = Line.OTHER;
      }
    }
    if (line == Line.DATA) {
      readData(chunk, text, at, to);
    }
  }

  private void readData(byte[] chunk, String text, int from, int to) {
    data = data == Data.NONE ? Data.WORD : data;
    int at = from;
    while (data == Data.WORD && at < to) {
      char next = text.charAt(at);
      if (next == '{' && doneLength == 0) {
        boolean skip = endsEvent(text, to) && !report.needs(text.substring(at, to));
        data = skip ? Data.SKIPPED : Data.JSON;
        json = skip ? null : new JsonFeed(report);
      } else if (doneLength < DONE.length() && next == DONE.charAt(doneLength)) {
        doneLength++;
        at++;
      } else if (next == ' ' || next == '\t') {
        at++;
      } else {
        data = Data.UNREADABLE;
      }
    }
    if (json != null) {
      json.feed(chunk, at, to);
    }
  }

  private static boolean endsEvent(String text, int at) {
    return text.startsWith("\n\n", at)
        || text.startsWith("\r\n\r", at)
        || text.startsWith("\r\r", at);
  }

  private void endLine(byte[] chunk, int next) {
    boolean blank = line == Line.NAME && nameLength == 0;
    if (line == Line.DATA && json != null) {
      json.feed(LINE_FEED, 0, 1);
    }
    line = Line.NAME;
    nameLength = 0;
    if (blank) {
      droppedLastEvent = endData();
      if (droppedLastEvent) {
        held = null;
        cut(chunk, eventFrom, next);
      }
      eventIsPassing = false;
    }
    // A comment that keeps the connection alive need not be followed by a blank line.
    if (blank || (data == Data.NONE && startsWithColon(chunk))) {
      releaseHeld();
      eventFrom = next;
    }
  }

  private boolean startsWithColon(byte[] chunk) {
    return (held == null ? chunk[eventFrom] : held.toByteArray()[0]) == ':';
  }

  /** Returns whether the event is to be dropped. */
  private boolean endData() {
    boolean whole = json != null && json.end();
    if (data == Data.WORD && doneLength == DONE.length()) {
      report.onDone();
    } else if (data == Data.UNREADABLE || (data == Data.JSON && !whole)) {
      report.onUnreadableEvent();
    }
    boolean drop = dropsUsage && whole && !eventIsPassing && report.eventHasOnlyUsage();
    report.startEvent();
    data = Data.NONE;
    doneLength = 0;
    json = null;
    return drop;
  }

  /** Passes the chunk up to {@code from}, and leaves out what is between there and {@code to}. */
  private void cut(byte[] chunk, int from, int to) {
    output = output == null ? new ByteArrayOutputStream(chunk.length) : output;
    output.write(chunk, passFrom, from - passFrom);
    passFrom = to;
  }

  /** What is held comes before all of the current chunk, none of which has passed yet. */
  private void releaseHeld() {
    if (held != null) {
      output = held;
      held = null;
    }
  }

  private byte[] passed(byte[] chunk) {
    int unfinishedBytes = chunk.length - eventFrom;
    if (dropsUsage && unfinishedBytes > 0 && !eventIsPassing) {
      eventIsPassing =
          report.eventHasOutput()
              || unfinishedBytes + (held == null ? 0 : held.size()) > MAX_HELD_BYTES;
      if (eventIsPassing) {
        releaseHeld();
      } else {
        held = held == null ? new ByteArrayOutputStream(unfinishedBytes) : held;
        held.write(chunk, eventFrom, unfinishedBytes);
        cut(chunk, eventFrom, chunk.length);
      }
    }
    if (output == null) {
      return chunk;
    }
    output.write(chunk, passFrom, chunk.length - passFrom);
    byte[] passed = output.toByteArray();
    output = null;
    return passed;
  }
}
