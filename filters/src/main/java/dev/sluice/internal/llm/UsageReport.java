package dev.sluice.internal.llm;

import dev.sluice.core.ratelimit.Limit;
import dev.sluice.internal.llm.ApiFormat.Signal;
import dev.sluice.internal.upstream.Reading;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamContext;

/**
 * What one response has said so far about its usage and its end. Each count keeps its largest
 * value. A plain response is one event, and a JSON array is a stream of them.
 */
final class UsageReport implements JsonFeed.Listener {
  /** What the formats say about one place in an event. */
  private static final class Place {
    @Nullable String count;
    @Nullable Signal signal;
    @Nullable ApiFormat format;
    final Map<String, Signal> signalsByText = new HashMap<>();
  }

  private static final PointerTable<Place> PLACES = new PointerTable<>();
  private static final List<String> MARKERS =
      ApiFormat.ALL.stream().flatMap(format -> format.markers().stream()).distinct().toList();

  static {
    for (ApiFormat format : ApiFormat.ALL) {
      addPlaces(format, "");
      addPlaces(format, "/*");
    }
  }

  private final Map<String, Long> counts = new HashMap<>();
  private final Set<Signal> inEvent = EnumSet.noneOf(Signal.class);

  private final @Nullable ApiFormat expected;

  /** Those of all formats, until the output shows that this is the expected one. */
  private List<String> markers = MARKERS;

  private boolean closed;
  private boolean isArray;
  private boolean hasOutput;
  private boolean hasKnownOutput;
  private boolean hasError;
  private boolean pending;

  UsageReport(@Nullable ApiFormat expected) {
    this.expected = expected;
  }

  private static void addPlaces(ApiFormat format, String prefix) {
    for (String object : format.usageObjects()) {
      for (String count : format.usageCounts()) {
        PLACES.putIfAbsent(prefix + object + "/" + count, new Place()).count = count;
      }
    }
    format
        .signals()
        .forEach(
            (condition, signal) -> {
              String[] halves = condition.split("=", 2);
              Place place = PLACES.putIfAbsent(prefix + halves[0], new Place());
              if (halves.length == 1) {
                place.signal = signal;
                place.format = format;
              } else {
                place.signalsByText.put(halves[1], signal);
              }
            });
  }

  @Override
  public void onToken(JsonToken token, JsonFeed json) {
    if (token == JsonToken.PROPERTY_NAME || token == JsonToken.VALUE_NULL) {
      return;
    }
    TokenStreamContext position = json.position();
    if (position.inRoot() && token.isStructStart()) {
      isArray = token == JsonToken.START_ARRAY;
      startEvent();
    } else if (token == JsonToken.END_OBJECT && position.getNestingDepth() == (isArray ? 1 : 0)) {
      endObject();
    } else if (!token.isStructEnd()) {
      Place place = PLACES.get(position);
      if (place != null) {
        onValue(place, token, json);
      }
    }
  }

  private void onValue(Place place, JsonToken token, JsonFeed json) {
    long count = place.count == null ? -1 : json.count();
    if (place.count != null && count >= 0) {
      counts.merge(place.count, count, Math::max);
    }
    Signal signal =
        place.signal == null && token == JsonToken.VALUE_STRING
            ? place.signalsByText.get(json.text())
            : place.signal;
    if (signal != null) {
      inEvent.add(signal);
    }
    if (signal == Signal.OUTPUT) {
      hasKnownOutput = true;
      markers = expected != null && expected.equals(place.format) ? expected.markers() : MARKERS;
    }
  }

  /** What is not known to be something else counts as output. */
  private void endObject() {
    boolean isError = inEvent.contains(Signal.ERROR);
    hasError |= isError;
    hasOutput |= inEvent.contains(Signal.OUTPUT) || !(isError || inEvent.contains(Signal.STATUS));
    pending |= inEvent.contains(Signal.PENDING);
    closed |= inEvent.contains(Signal.CLOSE);
    if (isArray) {
      startEvent();
    }
  }

  void startEvent() {
    inEvent.clear();
  }

  /** OpenAI's {@code [DONE]}. */
  void onDone() {
    closed = true;
  }

  void onUnreadableEvent() {
    hasOutput = true;
  }

  /** Whether an event with this data could change the report. Most cannot, and are not parsed. */
  boolean needs(String data) {
    if (!hasOutput) {
      return true;
    }
    for (String marker : markers) {
      if (data.contains(marker)) {
        return true;
      }
    }
    return false;
  }

  boolean eventHasOutput() {
    return inEvent.contains(Signal.OUTPUT);
  }

  boolean eventHasOnlyUsage() {
    return inEvent.size() == 1 && inEvent.contains(Signal.USAGE);
  }

  /** For a response whose status is not 2xx. */
  Reading ofError() {
    return new Reading(tokens(), !counts.isEmpty() || !hasKnownOutput);
  }

  /** For a body that is one JSON value, which may be an array of events. */
  Reading ofDocument(boolean isWhole) {
    return reading(isArray ? closed : isWhole && !pending);
  }

  Reading ofStream() {
    return reading(closed);
  }

  private Reading reading(boolean reachedItsEnd) {
    return new Reading(tokens(), counts.isEmpty() ? hasError && !hasOutput : reachedItsEnd);
  }

  /** The formats share some names, and a server may report in two. So sums are not added up. */
  private long tokens() {
    long largest = 0;
    for (ApiFormat format : ApiFormat.ALL) {
      long sum =
          format.usageCounts().stream().mapToLong(name -> counts.getOrDefault(name, 0L)).sum();
      largest = Math.max(largest, sum);
    }
    return Math.min(largest, Limit.MAX_TOKENS);
  }
}
