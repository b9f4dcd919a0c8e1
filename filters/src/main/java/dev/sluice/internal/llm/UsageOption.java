package dev.sluice.internal.llm;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sluice.internal.http.Body;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamContext;

/**
 * Finds the one edit that sets {@code stream_options.include_usage} in a request, without which
 * OpenAI's streams report no usage. Every other byte of the body stays.
 */
final class UsageOption implements JsonFeed.Listener {
  private static final String INCLUDE = "\"include_usage\":true";

  private enum Member {
    STREAM,
    STREAM_OPTIONS,
    INCLUDE_USAGE
  }

  private record Edit(long fromOffset, long toOffset, String text) {}

  private static final PointerTable<Member> MEMBERS = new PointerTable<>(RequestReader::loosely);

  static {
    MEMBERS.putIfAbsent("/stream", Member.STREAM);
    MEMBERS.putIfAbsent("/stream_options", Member.STREAM_OPTIONS);
    MEMBERS.putIfAbsent("/stream_options/include_usage", Member.INCLUDE_USAGE);
  }

  private final Set<Member> seen = EnumSet.noneOf(Member.class);
  private boolean streams;
  private boolean included;
  private boolean ambiguous;
  private boolean afterOpeningBrace;
  private @Nullable Edit edit;

  @Override
  public void onToken(JsonToken token, JsonFeed json) {
    TokenStreamContext position = json.position();
    Member member = token == JsonToken.PROPERTY_NAME ? null : MEMBERS.get(position);
    if (token == JsonToken.END_OBJECT) {
      if (position.inRoot()) {
        insertBeforeBrace(json, "\"stream_options\":{" + INCLUDE + "}");
      } else if (member == Member.STREAM_OPTIONS) {
        insertBeforeBrace(json, INCLUDE);
      }
    } else if (member == Member.STREAM) {
      // Some servers take "true" or 1 for true.
      streams |= token != JsonToken.VALUE_FALSE && token != JsonToken.VALUE_NULL;
    } else if (member != null) {
      onOption(member, token, json);
    }
    afterOpeningBrace = token == JsonToken.START_OBJECT;
  }

  private void onOption(Member member, JsonToken token, JsonFeed json) {
    boolean isOptions = member == Member.STREAM_OPTIONS;
    ambiguous |=
        !seen.add(member)
            || !json.position()
                .currentName()
                .equals(isOptions ? "stream_options" : "include_usage");
    if (token == JsonToken.VALUE_NULL || (token == JsonToken.VALUE_FALSE && !isOptions)) {
      long end = json.endOffset();
      edit =
          new Edit(end - token.asString().length(), end, isOptions ? "{" + INCLUDE + "}" : "true");
    } else if (token == JsonToken.VALUE_TRUE && !isOptions) {
      included = true;
    } else {
      ambiguous |= !(isOptions && token == JsonToken.START_OBJECT);
    }
  }

  private void insertBeforeBrace(JsonFeed json, String member) {
    if (edit == null) {
      long brace = json.endOffset() - 1;
      edit = new Edit(brace, brace, afterOpeningBrace ? member : "," + member);
    }
  }

  /** Whether the request is for a stream, and a server might read its options either way. */
  boolean isAmbiguous() {
    return streams && ambiguous;
  }

  /** The body that was read, with the option set; null if it needs or allows no edit. */
  @Nullable Body setIn(Body body) {
    return !streams || included || ambiguous || edit == null
        ? null
        : body.replace(edit.fromOffset, edit.toOffset, edit.text.getBytes(US_ASCII));
  }
}
