package dev.sluice.internal.llm;

import static dev.sluice.internal.llm.Texts.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.llm.ApiFormat.Operation;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestReaderTest {
  private static final ApiPath CHAT = ApiPath.of("/v1/chat/completions");

  private static Estimate estimate(String path, String body) {
    return RequestReader.read(Texts.whole(json(body)), ApiPath.of(path)).estimate();
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          /openai/deployments/d/chat/completions?api-version=1, GENERATE
          /v1/chat/completions?x=/messages/count_tokens, GENERATE
          /v1/chat/completions;/messages/count_tokens, GENERATE
          /v1/chat/completions/messages/count_tokens, GENERATE
          /v1/messages%3F/messages/count_tokens, GENERATE
          /v1/responses/%2e%2e/cancel, GENERATE
          /v1beta/models/m:generateContent:countTokens, GENERATE
          /v1/anything, GENERATE
          /v1/embeddings/, EMBED
          /v1beta/models/m:batchEmbedContents, EMBED
          /anthropic/v1/messages/count_tokens?beta=true, FREE
          /v1/responses/input_tokens, FREE
          /v1/responses/resp_1/cancel, FREE
          /v1beta/models/gemini-2.5-pro%3AcountTokens, FREE
          /v1/messages/batches, BATCH
          """)
  void theEndOfThePathTellsTheOperation(String target, Operation operation) {
    assertThat(ApiPath.of(target).operation()).isEqualTo(operation);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /chat/completions  | {}                                                  | 1024 | 1
          /chat/completions  | {'max_tokens':50}                                   | 50   | 50
          /chat/completions/ | {'max_tokens':50,'max_completion_tokens':70,'n':3}  | 210  | 210
          /chat/completions  | {'max_tokens':null,'max_completion_tokens':70}      | 70   | 70
          /chat/completions  | {'max_\\u0074okens':5000}                           | 5000 | 5000
          /chat/completions  | {'max_tokens':5000,'max_tokens':1}                  | 5000 | 5000
          /chat/completions  | {'max_tokens':1,'max_tokens':null}                  | 1024 | 1
          /chat/completions  | {'max_tokens':1,'MAX_TOKENS':5000}                  | 5000 | 5000
          /chat/completions  | {'MAX_TOKENS':1}                                    | 1024 | 1
          /chat/completions  | {'max_output_tokens':1}                             | 1024 | 1
          /chat/completions  | {'max_tokens':-1,'max_completion_tokens':1}         | 1024 | 1
          /chat/completions  | {'max_tokens':0,'n':-4}                             | 1024 | 1
          /chat/completions  | {'max_tokens':49.2}                                 | 50   | 50
          /chat/completions  | {'max_tokens':'5000','n':'2'}                       | 10000 | 10000
          /chat/completions  | {'max_tokens':1e400,'n':1e30}  | 1000000000000 | 1000000000000
          /chat/completions  | {'metadata':{'max_tokens':1}}                       | 1024 | 1
          /completions       | {'max_tokens':10,'n':2,'best_of':5}                 | 50   | 50
          /completions       | {'max_tokens':10,'prompt':['a','b','c']}            | 30   | 30
          /completions       | {'max_tokens':10,'prompt':[1,2,3]}                  | 10   | 10
          /responses         | {'max_output_tokens':300}                           | 300  | 300
          /messages          | {'max_tokens':300}                                  | 300  | 300
          /m:generateContent | {'generationConfig':{'maxOutputTokens':30,'candidateCount':2}}    | 60 | 60
          /m:generateContent | {'generation_config':{'max_output_tokens':30,'candidate_count':2}} | 60 | 60
          /m:generateContent | {'generationConfig/maxOutputTokens':1}              | 1024 | 1
          /m:generateContent | {'generationConfig':{'maxOutputTokens':1},'generationConfig':{}}  | 1024 | 1
          /embeddings        | {'input':'a','max_tokens':300}                      | 0    | 0
          /other             | {'max_output_tokens':300}                           | 300  | 300
          """)
  void reservesTheOutput(String path, String body, long most, long least) {
    Estimate estimate = estimate(path, body);
    long input = most < 1e12 ? estimate.input() : 0;

    assertThat(estimate.most(1024) - input).isEqualTo(most);
    assertThat(estimate.least() - input).isEqualTo(least);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'messages':[{'content':[{'image_url':{'url':'data:image/png;base64,%s'}}]}]}",
        "{'messages':[{'content':[{'input_audio':{'data':'%s'}}]}]}",
        "{'input':[{'content':[{'type':'input_file','file_data':'%s'}]}]}",
        "{'messages':[{'content':[{'source':{'type':'base64','data':'%s'}}]}]}",
        "{'contents':[{'parts':[{'inline_data':{'data':'%s'}}]}]}"
      })
  void anAttachmentIsAFixedAmount(String template) {
    long small = estimate("/x", template.formatted("iVBO")).input();

    assertThat(small).isBetween(1_000L, 1_030L);
    assertThat(estimate("/x", template.formatted("iVBO".repeat(100_000))).input()).isEqualTo(small);
    assertThat(estimate("/x", template.formatted("text ".repeat(50_000))).input())
        .isGreaterThan(50_000);
  }

  @Test
  void theMemberTellsAFileFromText() {
    String url = "data:application/pdf;name=my résumé.pdf;base64," + "iVBO".repeat(100_000);
    String file = "{'input':[{'content':[{'file_data':'%s'}]}]}";

    assertThat(estimate("/responses", file.formatted(url)).input()).isBetween(1_000L, 1_030L);
    assertThat(estimate("/responses", file.formatted("é.png")).input()).isBetween(1_000L, 1_030L);
    assertThat(estimate("/responses", "{'input':'" + url + "'}").input()).isGreaterThan(50_000);
  }

  @Test
  void escapesDoNotChangeTheEstimate() {
    assertThat(estimate("/embeddings", "{'input':'" + "\\u4f60\\u597d".repeat(500) + "'}"))
        .isEqualTo(estimate("/embeddings", "{'input':'" + "你好".repeat(500) + "'}"));
  }

  @Test
  void refusesWhatIsNotOneJsonObject() {
    String longText = "a".repeat(200);
    List<String> bodies =
        List.of(
            " ",
            "hello",
            "[]",
            "5",
            "{",
            "{}{}",
            "{} x",
            "{} 5",
            "{},",
            "{'a':1,}",
            "{'a':'b",
            "{'n':true}",
            "{'max_tokens':'many'}",
            "{'a':" + "[".repeat(2_000) + "]".repeat(2_000) + "}",
            "{'a':" + "1".repeat(100_000) + "}",
            "{'a':'" + longText + "\\x'}",
            "{'a':'" + longText + "\u00C3','max_tokens':9,'b':'c'}");
    for (String text : bodies) {
      Body body = Body.of(json(text).getBytes(ISO_8859_1));
      assertThatThrownBy(() -> RequestReader.read(body, CHAT), text)
          .isInstanceOf(RefusalException.class);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'stream':true                                  | 'stream':true,'stream_options':{'include_usage':true}
          'stream':'true'                                | 'stream':'true','stream_options':{'include_usage':true}
          'stream_options':null,'stream':true            | 'stream_options':{'include_usage':true},'stream':true
          'stream':true,'stream_options':{ }             | 'stream':true,'stream_options':{ 'include_usage':true}
          'stream':true,'stream_options':{'a':{}}        | 'stream':true,'stream_options':{'a':{},'include_usage':true}
          'stream':true,'stream_options':{'include_usage': false } | 'stream':true,'stream_options':{'include_usage': true }
          'stream':true,'stream_options':{'include_usage':null}    | 'stream':true,'stream_options':{'include_usage':true}
          'stream':true,'stream_options':{'include_usage':true}    |
          'stream':false,'a':{'stream':true}             |
          """)
  void asksForUsageAndChangesNothingElse(String members, String edited) {
    Random random = new Random(1);
    for (int round = 0; round < 100; round++) {
      String text = "é\\n\\ud83d\\ude00😀\\'".repeat(random.nextInt(30));
      String name = "x".repeat(60 + random.nextInt(6)) + text;
      String start =
          (round % 5 == 0 ? "\uFEFF" : "") + "{ 'prompt':'" + text + "','" + name + "':1.10,";
      String original = json(start + members + "}\n");
      Body body = Texts.split(original, 1 + random.nextInt(200), random);

      RequestReader.Result result = RequestReader.read(body, CHAT);
      Body sent = result.usageOption().setIn(body);

      assertThat(sent == null ? null : new String(sent.bytes(), UTF_8))
          .isEqualTo(edited == null ? null : json(start + edited + "}\n"));
      assertThat(result.estimate())
          .isEqualTo(RequestReader.read(Texts.whole(original), CHAT).estimate());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'include_usage':true},'stream_options':{}",
        "{'include_usage':true,'INCLUDE_USAGE':false}",
        "{'include_usage':0}",
        "[]"
      })
  void optionsThatServersReadDifferentlyAreAmbiguous(String options) {
    Body body = Texts.whole(json("{'stream':true,'stream_options':" + options + "}"));

    assertThat(RequestReader.read(body, CHAT).usageOption().isAmbiguous()).isTrue();
  }
}
