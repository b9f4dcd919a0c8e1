package dev.sluice.internal.llm;

import static dev.sluice.internal.llm.Texts.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.http.Body;
import dev.sluice.internal.upstream.Reading;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import java.io.ByteArrayOutputStream;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LlmResponseReaderTest {
  private static final String EVENTS = "text/event-stream; charset=utf-8";
  private static final long RESERVED = 500;
  private static final String WORD =
      "{'choices':[{'delta':{'content':'é \\'usage\\' [DONE]'}}],'usage':null}";
  private static final String USAGE =
      "{'choices':[],'usage':{'prompt_tokens':12,'completion_tokens':7}}";

  private final Random random = new Random(1);

  private static LlmResponseReader reader(int status, String type, boolean dropsUsage) {
    LlmResponseReader reader =
        new LlmResponseReader(dropsUsage, ApiPath.of("/completions").format());
    reader.onHead(status, new DefaultHttpHeaders().set("Content-Type", type));
    return reader;
  }

  private static String pass(LlmResponseReader reader, Body body) {
    ByteArrayOutputStream passed = new ByteArrayOutputStream();
    body.chunks().forEach(chunk -> passed.writeBytes(reader.onChunk(chunk)));
    passed.writeBytes(reader.onEnd());
    return passed.toString(UTF_8);
  }

  private static String passNow(LlmResponseReader reader, String text) {
    return new String(reader.onChunk(json(text).getBytes(UTF_8)), UTF_8);
  }

  /** In one of the forms that the standard allows. */
  private String event(String data, String lineEnd) {
    String field = random.nextBoolean() ? "data: " : "data:";
    String lines = random.nextInt(4) == 0 ? data.replace(",'", "," + lineEnd + field + "'") : data;
    return (random.nextBoolean() ? "event: e" + lineEnd : "")
        + field
        + json(lines)
        + lineEnd
        + lineEnd;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          19  | 200 | {'usage':{'prompt_tokens':12,'completion_tokens':7,'total_tokens':19}}
          12  | 200 | {'data':[{'embedding':[0.5]}],'usage':{'prompt_tokens':12,'completion_tokens':null}}
          19  | 200 | {'error':null,'usage':{'input_tokens':12,'input_tokens_details':{'cached_tokens':8},'output_tokens':7}}
          19  | 200 | {'usage':{'prompt_tokens':12,'completion_tokens':7,'input_tokens':12,'output_tokens':7}}
          139 | 200 | {'usage':{'input_tokens':12,'cache_read_input_tokens':100,'cache_creation_input_tokens':20,'output_tokens':7}}
          900 | 200 | {'usageMetadata':{'promptTokenCount':5,'totalTokenCount':900}}
          30  | 200 | [{'usageMetadata':{'totalTokenCount':10}},{'candidates':[{'finishReason':'STOP'}],'usageMetadata':{'totalTokenCount':30}}]
          500 | 200 | [{'candidates':[{}],'usageMetadata':{'totalTokenCount':10}}]
          500 | 200 | {'content':[{'input':{'usage':{'input_tokens':1}}}]}
          500 | 200 | {'usage':{'prompt_tokens':-5}}
          500 | 200 | {'usage':{'prompt_tokens':12},'choices':[
          500 | 200 | {'status':'queued','usage':{'input_tokens':0,'output_tokens':0}}
          500 | 200 | <html>
          0   | 200 | {'error':{'message':'no'}}
          0   | 429 | {'error':{'message':'no'}}
          0   | 502 | <html>
          500 | 500 | {'error':{},'choices':[{'text':'half'}]}
          12  | 400 | {'error':{},'usage':{'prompt_tokens':12}}
          """)
  void readsAPlainAnswer(long cost, int status, String text) {
    for (int maxBytes : List.of(1, 7, 1_000)) {
      LlmResponseReader reader = reader(status, "application/json", true);

      assertThat(pass(reader, Texts.split(json(text), maxBytes, random))).isEqualTo(json(text));
      assertThat(reader.reading().cost(RESERVED)).isEqualTo(cost);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          19  | WORD ; WORD ; USAGE ; [DONE]
          19  | WORD ; {oops ; nonsense ; USAGE ; [DONE]
          500 | WORD ; USAGE
          500 | WORD ; [DONE]
          500 | WORD ; {'error':{}}
          0   | {'error':{}} ; [DONE]
          0   | {'object':'error','message':'no'}
          20  | {'type':'message_start','message':{'usage':{'input_tokens':15,'output_tokens':1}}} ; {'type':'message_delta','usage':{'input_tokens':0,'cache_read_input_tokens':null,'output_tokens':5}} ; {'type':'message_stop'}
          901 | {'type':'message_start','message':{'usage':{'input_tokens':900,'output_tokens':1}}} ; {'type':'error','error':{}}
          500 | {'type':'message_start','message':{'usage':{'input_tokens':9}}} ; {'delta':{'type':'message_stop'}}
          0   | {'type':'ping'} ; {'type':'error','error':{}}
          19  | {'type':'response.output_text.delta'} ; {'type':'response.incomplete','response':{'usage':{'input_tokens':12,'output_tokens':7}}}
          12  | {'type':'response.failed','response':{'error':{},'usage':{'input_tokens':12}}}
          0   | {'type':'response.created','response':{'error':null}} ; {'type':'response.failed','response':{'error':{},'output':[],'usage':null}}
          500 | {'type':'response.output_text.delta'} ; {'type':'response.failed','response':{'error':{},'usage':null}}
          30  | {'usageMetadata':{'totalTokenCount':10}} ; {'candidates':[{'finishReason':'STOP'}]} ; {'usageMetadata':{'totalTokenCount':30}}
          500 | {'candidates':[{'finishReason':null}],'usageMetadata':{'totalTokenCount':10}}
          10  | {'promptFeedback':{'blockReason':'SAFETY'},'usageMetadata':{'totalTokenCount':10}}
          """)
  void readsAStreamInAnyFormAndSplitAnywhere(long cost, String events) {
    for (int round = 0; round < 150; round++) {
      String lineEnd = List.of("\n", "\r\n", "\r").get(round % 3);
      boolean dropsUsage = round % 2 == 0 && events.contains("WORD");
      StringBuilder sent = new StringBuilder();
      StringBuilder expected = new StringBuilder();
      for (String data : events.split(" ; ", -1)) {
        String comment =
            List.of("", ": ping" + lineEnd, ":" + lineEnd + lineEnd).get(random.nextInt(3));
        String event = event(data.replace("WORD", WORD).replace("USAGE", USAGE), lineEnd);
        sent.append(comment).append(event);
        expected.append(comment).append(dropsUsage && data.equals("USAGE") ? "" : event);
      }
      LlmResponseReader reader = reader(200, EVENTS, dropsUsage);
      Body body = Texts.split(sent.toString(), 1 << random.nextInt(12), random);

      assertThat(pass(reader, body)).isEqualTo(expected.toString());
      assertThat(reader.reading().cost(RESERVED)).as("%s", sent).isEqualTo(cost);
    }
  }

  @Test
  void keepsAChunkThatHasUsageAndAChoiceOrNeither() {
    String sent =
        "\uFEFF"
            + json(
                """
                data: {'choices':[],'prompt_filter_results':[]}

                data: {'usage':{'prompt_tokens':3},'choices':[{'finish_reason':'stop'}]}

                data: [DONE]\
                """);
    LlmResponseReader reader = reader(200, EVENTS, true);

    assertThat(pass(reader, Texts.split(sent, 5, random))).isEqualTo(sent);
    assertThat(reader.reading()).isEqualTo(new Reading(3, true));
  }

  @Test
  void holdsOnlyWhatMayBeTheUsageChunk() {
    LlmResponseReader reader = reader(200, EVENTS, true);

    assertThat(passNow(reader, ": ping\n")).isEqualTo(": ping\n");
    assertThat(passNow(reader, "data: {'choices':[")).isEmpty();
    assertThat(passNow(reader, "{'delta':")).isEqualTo(json("data: {'choices':[{'delta':"));
    assertThat(passNow(reader, "{}}]}\n\ndata: {'id':'")).isEqualTo("{}}]}\n\n");
    assertThat(passNow(reader, "x".repeat(EventScanner.MAX_HELD_BYTES))).startsWith("data: ");
  }

  @Test
  void aResponseWithoutATypeMayBeEitherKind() {
    for (String text : List.of(USAGE, "data: " + USAGE + "\n\ndata: [DONE]\n\n")) {
      LlmResponseReader reader = reader(200, "", true);

      assertThat(pass(reader, Texts.split(json(text), 5, random))).isEqualTo(json(text));
      assertThat(reader.reading()).isEqualTo(new Reading(19, true));
    }
  }

  @Test
  void aWholeLineOfJsonDoesNotCloseAStreamOfLines() {
    LlmResponseReader reader = reader(200, "application/x-ndjson", false);

    pass(reader, Texts.whole(json("{'usageMetadata':{'totalTokenCount':9}}\n")));

    assertThat(reader.reading()).isEqualTo(new Reading(9, false));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /messages          | {'type':'message_stop','usage':{'input_tokens':9}}
          /m:generateContent | {'candidates':[{'finishReason':'STOP'}],'usageMetadata':{'totalTokenCount':9}}
          /other             | {'candidates':[{'finishReason':'STOP'}],'usageMetadata':{'totalTokenCount':9}}
          """)
  void anEventInAnotherFormatDoesNotHideTheUsage(String path, String last) {
    LlmResponseReader reader = new LlmResponseReader(false, ApiPath.of(path).format());
    reader.onHead(200, new DefaultHttpHeaders().set("Content-Type", EVENTS));

    passNow(reader, "data: " + WORD + "\n\ndata: " + last + "\n\n");

    assertThat(reader.reading()).isEqualTo(new Reading(9, true));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"{'text':' | x | ', | 19", "{' | x | ':1, | 19", "{'number':1 | 1 | , | 500"})
  void aHugeValueIsNotKept(String start, String filler, String end, long cost) {
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    byte[] chunk = filler.repeat(32 * 1024).getBytes(UTF_8);
    LlmResponseReader reader = reader(200, "application/json", false);
    passNow(reader, start);

    long before = threads.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < 512; i++) {
      reader.onChunk(chunk);
    }
    long allocated = threads.getCurrentThreadAllocatedBytes() - before;
    pass(reader, Texts.whole(json(end + USAGE.substring(1))));

    assertThat(allocated).isLessThan(2_000_000);
    assertThat(reader.reading().cost(RESERVED)).isEqualTo(cost);
  }
}
