package dev.sluice.internal.key;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.testkit.Gibberish;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.http.HttpHeaders;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class BodyValuesTest {
  private static final String JSON = "application/json";
  private static final String FORM = "application/x-www-form-urlencoded";
  private static final String ANN = "{'user':'ann'}";

  /** The distinct values, or the status of the refusal. */
  private static String read(String type, byte[] body, String pointer) {
    HttpHeaders headers = new HttpHeaders();
    headers.add(HttpHeaders.CONTENT_TYPE, type);
    try {
      return BodyValues.at(headers, Body.of(body), JsonPointer.compile(pointer)).stream()
          .distinct()
          .collect(Collectors.joining(",", "[", "]"));
    } catch (RefusalException refusal) {
      return String.valueOf(refusal.problem().status().value());
    }
  }

  @Test
  void whatIsFoundIsBoundedAndWhatIsSkippedIsNot() {
    String image = "x".repeat(2 << 20);
    byte[] large = "{\"image\":\"%s\",\"user\":\"ann\"}".formatted(image).getBytes(UTF_8);
    byte[] repeated = ("{" + "\"n\":1,".repeat(100_000) + "\"n\":1}").getBytes(UTF_8);

    assertThat(read(JSON, large, "/user")).isEqualTo("[ann]");
    assertThat(read(JSON, large, "/image")).isEqualTo("400");
    assertThat(read(JSON, repeated, "/n")).isEqualTo("400");
  }

  static Stream<Arguments> bodies() {
    return Stream.of(
        arguments(JSON, ANN, "[ann]"),
        arguments(JSON, "\ufeff" + ANN + "\r\n", "[ann]"),
        arguments("text/plain", "{'\\u0055ser':'\\u0061nn'}", "[ann]"),
        arguments(FORM, ANN, "[ann]"),
        arguments(FORM + "; charset=ISO-8859-1", "user=ann", "[ann]"),
        arguments(FORM, "x=#&user=%61nn", "[ann]"),
        arguments(FORM, "x=1;user=ann", "[ann]"),
        arguments(FORM, "user[]=ann&[user]=ann", "[ann]"),
        arguments(FORM, "user=ann&+User=bob", "[ann,bob]"),
        arguments(JSON, "{'user':4.20e1}", "[42]"),
        arguments(JSON, "{'user':null}", "[]"),
        arguments(JSON, "{'other':['ann']}", "[]"),
        arguments(FORM, "other=ann", "[]"),
        arguments("multipart/form-data", "", "[]"),
        arguments(JSON, ANN + " x", "400"),
        arguments(JSON, ANN + "\0", "400"),
        arguments(JSON, "{}" + ANN, "400"),
        arguments(JSON, "user=ann", "400"),
        arguments(JSON, "{'user':['ann']}", "400"),
        arguments(JSON, "{'user':{'$eq':'ann'}}", "400"),
        arguments(JSON, "{'user':true}", "400"),
        arguments(JSON, "{'user':100e2147483647}", "400"),
        arguments(JSON, "{'user':'ann','x':NaN}", "400"),
        arguments(JSON, "{'user':'ann','x':" + "[".repeat(600) + "]".repeat(600) + "}", "400"),
        arguments(JSON, "{'user':'ann','x':" + "1".repeat(1_100) + "}", "400"),
        arguments(JSON, "{'user':'ann','" + "n".repeat(60_000) + "':1}", "400"),
        arguments(FORM, "user=ann&x=%", "400"),
        arguments(FORM, "user[0]=ann", "400"),
        arguments(FORM, ANN + "&user=bob", "400"),
        arguments("application/xml", "<user>ann</user>", "415"),
        arguments("multipart/form-data; boundary=b", ANN, "415"),
        arguments(JSON + "; charset=utf-8; charset=\"UTF-7\"", "{'user':'+AGE-nn'}", "415"),
        arguments(FORM + "; charset=iso-8859-1", "user=zo%EB", "415"));
  }

  @ParameterizedTest(name = "{index}: {0} gives {2}")
  @MethodSource("bodies")
  void aValueIsFoundOrCertainlyAbsentOrTheBodyIsRefused(String type, String body, String result) {
    assertThat(read(type, body.replace('\'', '"').getBytes(UTF_8), "/user")).isEqualTo(result);
  }

  @Test
  void readsUtf16AndNestedFormFields() {
    assertThat(read(JSON, "{\"user\":\"ann\"}".getBytes(UTF_16), "/user")).isEqualTo("[ann]");
    assertThat(read(FORM, "user%5Bemail%5D=a".getBytes(UTF_8), "/user/email")).isEqualTo("[a]");
  }

  @Test
  void jsonThatIsNotRefusedHasTheValueThatATreeParserFinds() {
    List<String> results = new ArrayList<>();
    Gibberish.around(
            11, "{\"a\":[1.5e3,{\"b\":null}],\"user\":\"ann\"}", "{\"user\":10e12}", "[[]]")
        .forEach(
            text -> {
              byte[] body = text.getBytes(UTF_8);
              String result = read(JSON, body, "/user");
              results.add(result);
              if (result.startsWith("[")) {
                JsonNode user = JsonMapper.shared().readTree(body).path("user");
                assertThat(result).as(text).contains(user.isString() ? user.asString() : "[");
              }
            });
    assertThat(results).contains("[ann]", "[]", "400");
  }

  @Test
  void nothingAroundAFormsFieldHidesIt() {
    assertThat(
            Gibberish.around(12, "a=1&b=%20", "x[y]=#?;z", "{\"user\":\"bob\"}")
                .map(text -> read(FORM, (text + "&user=ann&" + text).getBytes(UTF_8), "/user"))
                .toList())
        .allMatch(result -> result.equals("400") || result.contains("ann"))
        .contains("[ann]", "400");
  }

  @Test
  void aWildcardEndsOnAnyText() {
    assertThat(
            Gibberish.around(13, "[{\"a\":[1,\"b\"]},{\"a\":[2]}]")
                .map(text -> read(JSON, text.getBytes(UTF_8), "/*/a/*"))
                .toList())
        .contains("[1,b,2]", "400");
  }
}
