package dev.sluice.internal.llm;

import dev.sluice.core.ratelimit.Limit;
import java.io.OutputStream;
import java.util.HexFormat;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamContext;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.async.ByteArrayFeeder;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;

/**
 * Parses JSON that comes in pieces, in constant memory.
 *
 * <p>Jackson's non-blocking parser keeps each string whole, and a string here may be an image of 30
 * MB. So this class finds the strings itself, and shows Jackson only the start of a long one. It
 * checks the rest as strictly as Jackson would, so that no other parser sees a string end
 * elsewhere.
 */
final class JsonFeed {
  /** Enough for any name or value that a listener looks for. */
  private static final int SHOWN_CHARACTERS = 64;

  private static final byte[] LINE_END = {'\n'};

  /** No table of names and no pool of buffers: both would grow with what clients send. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
          .recyclerPool(JsonRecyclerPools.nonRecyclingPool())
          .build();

  /** Is told of each token, and may ask the feed about it. */
  interface Listener {
    void onToken(JsonToken token, JsonFeed json);
  }

  private enum State {
    BETWEEN_STRINGS,
    IN_STRING,
    AFTER_BACKSLASH,
    IN_UNICODE_ESCAPE,
    IN_MULTIBYTE_CHARACTER
  }

  private final JsonParser parser =
      JSON.createNonBlockingByteArrayParser(ObjectReadContext.empty());
  private final Listener listener;
  private final @Nullable IntConsumer characters;

  private State state = State.BETWEEN_STRINGS;
  private int character;
  private int missingBytes;
  private int shownCharacters;
  private boolean skipping;
  private boolean malformed;
  private long receivedBytes;
  private long shownUpToOffset;
  private int values;

  JsonFeed(Listener listener) {
    this(listener, null);
  }

  /** {@code characters} gets the whole of each name and string, just before its token. */
  JsonFeed(Listener listener, @Nullable IntConsumer characters) {
    this.listener = listener;
    this.characters = characters;
  }

  /** Takes the next piece. What follows malformed input is ignored. */
  void feed(byte[] bytes, int from, int to) {
    if (!malformed) {
      try {
        scan(bytes, from, to);
      } catch (JacksonException | NumberFormatException e) {
        malformed = true;
      }
    }
  }

  /** Ends the input. Returns whether it was one whole object or array, or several in a row. */
  boolean end() {
    feed(LINE_END, 0, 1); // The parser does not judge a word or a number until something follows.
    return !malformed && values > 0 && parser.streamReadContext().inRoot();
  }

  private void scan(byte[] bytes, int from, int to) {
    long arrayOffset = receivedBytes - from;
    receivedBytes += to - from;
    int unshown = from;
    for (int at = from; at < to; at++) {
      int next = bytes[at] & 0xFF;
      if (state == State.BETWEEN_STRINGS) {
        if (next == '"') {
          state = State.IN_STRING;
          shownCharacters = 0;
        }
      } else if (state == State.IN_STRING && next == '"') {
        state = State.BETWEEN_STRINGS;
        unshown = skipping ? at : unshown;
        skipping = false;
        if (characters != null) {
          show(bytes, unshown, at + 1, arrayOffset);
          unshown = at + 1;
        }
      } else if (decode(next)) {
        if (characters != null) {
          characters.accept(character);
        }
        if (!skipping && ++shownCharacters >= SHOWN_CHARACTERS && !startsSurrogatePair()) {
          show(bytes, unshown, at + 1, arrayOffset);
          skipping = true;
        }
      }
    }
    if (!skipping) {
      show(bytes, unshown, to, arrayOffset);
    }
  }

  /** A run of first halves is no pair, and must not keep a string from being cut. */
  private boolean startsSurrogatePair() {
    return shownCharacters == SHOWN_CHARACTERS
        && character >= Character.MIN_HIGH_SURROGATE
        && character <= Character.MAX_HIGH_SURROGATE;
  }

  /** Takes one byte of a string. Returns whether it ends a {@link #character}. */
  private boolean decode(int next) {
    if (state == State.IN_STRING) {
      if (next == '\\') {
        state = State.AFTER_BACKSLASH;
        return false;
      }
      if (next < 0x80) {
        require(next >= ' ');
        character = next;
        return true;
      }
      require(next >= 0xC2 && next <= 0xF4);
      missingBytes = next < 0xE0 ? 1 : next < 0xF0 ? 2 : 3;
      character = next & (0x3F >> missingBytes);
      state = State.IN_MULTIBYTE_CHARACTER;
      return false;
    }
    if (state == State.AFTER_BACKSLASH && next == 'u') {
      character = 0;
      missingBytes = 4;
      state = State.IN_UNICODE_ESCAPE;
      return false;
    }
    if (state == State.AFTER_BACKSLASH) {
      int escape = "\"\\/bfnrt".indexOf(next);
      require(escape >= 0);
      character = "\"\\/\b\f\n\r\t".charAt(escape);
      missingBytes = 0;
    } else if (state == State.IN_UNICODE_ESCAPE) {
      require(HexFormat.isHexDigit(next));
      character = (character << 4) | HexFormat.fromHexDigit(next);
      missingBytes--;
    } else {
      require((next & 0xC0) == 0x80);
      character = (character << 6) | (next & 0x3F);
      missingBytes--;
    }
    state = missingBytes == 0 ? State.IN_STRING : state;
    return missingBytes == 0;
  }

  private void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new StreamReadException(parser, "Malformed JSON");
    }
  }

  private void show(byte[] bytes, int from, int to, long arrayOffset) {
    if (from == to) {
      return;
    }
    shownUpToOffset = arrayOffset + to;
    ((ByteArrayFeeder) parser.nonBlockingInputFeeder()).feedInput(bytes, from, to);
    for (JsonToken token = parser.nextToken();
        token != JsonToken.NOT_AVAILABLE;
        token = parser.nextToken()) {
      if (parser.streamReadContext().inRoot()) {
        require(token.isStructEnd());
        values++;
      }
      listener.onToken(token, this);
    }
  }

  /** Where the current token is: in the object or array around it, even if it starts another. */
  TokenStreamContext position() {
    TokenStreamContext context = parser.streamReadContext();
    return parser.currentToken().isStructStart() ? context.getParent() : context;
  }

  /** The current token's text, or the start of it. */
  String text() {
    return parser.getString();
  }

  /** The offset of the byte after the current token. */
  long endOffset() {
    return shownUpToOffset - parser.releaseBuffered(OutputStream.nullOutputStream());
  }

  /**
   * The current number, or string with one, rounded up and at most {@link Limit#MAX_TOKENS}. It is
   * -1 if the number is negative or there is none.
   */
  long count() {
    JsonToken token = parser.currentToken();
    try {
      double number =
          token.isNumeric() || token == JsonToken.VALUE_STRING ? Double.parseDouble(text()) : -1;
      return number >= 0 ? Math.min((long) Math.ceil(number), Limit.MAX_TOKENS) : -1;
    } catch (NumberFormatException notANumber) {
      return -1;
    }
  }
}
