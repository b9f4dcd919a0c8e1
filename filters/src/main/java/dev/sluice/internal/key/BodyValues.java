package dev.sluice.internal.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.internal.key.KeyTerm;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.Requests;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import tools.jackson.core.JsonPointer;

/**
 * Finds what a JSON pointer names in a JSON body, or the field of that name in a form.
 *
 * <p>No values means that the body certainly has none. Where an upstream could find a value that
 * this class cannot, it throws a {@link RefusalException}.
 */
final class BodyValues {
  private static final Pattern CHARSET = Pattern.compile("charset\\s*+=\\s*+\"?([^\\s;,\"]*+)");
  private static final Set<String> UTF_8_NAMES = Set.of("utf-8", "utf8");

  /** Many clients declare one of these by default. They agree with UTF-8 on ASCII. */
  private static final Set<String> ASCII_SUPERSETS = Set.of("us-ascii", "iso-8859-1");

  private BodyValues() {}

  static boolean hasWildcard(KeyTerm term) {
    return term.kind() == KeyTerm.Kind.BODY
        && JsonValues.hasWildcard(JsonPointer.compile(term.argument()));
  }

  static Mono<List<String>> at(ServerWebExchange exchange, JsonPointer pointer) {
    return Bodies.of(exchange).parse(body -> at(exchange.getRequest().getHeaders(), body, pointer));
  }

  static List<String> at(HttpHeaders headers, Body body, JsonPointer pointer) {
    if (body.size() == 0) {
      return List.of();
    }
    if (!headers.getOrEmpty(HttpHeaders.CONTENT_ENCODING).stream()
        .allMatch(coding -> coding.isBlank() || coding.equalsIgnoreCase("identity"))) {
      throw unsupported("Send the body without a Content-Encoding.");
    }
    String type =
        requireNonNullElse(Requests.only(headers, HttpHeaders.CONTENT_TYPE), "")
            .toLowerCase(Locale.ROOT);
    if (type.contains("multipart/")) {
      throw unsupportedType();
    }
    List<String> values = read(type, body, pointer);
    CHARSET.matcher(type).results().forEach(charset -> checkCharset(charset.group(1), values));
    return values;
  }

  /** A body can be both JSON and a form, and the upstream may read either, so both count. */
  private static List<String> read(String type, Body body, JsonPointer pointer) {
    Optional<List<String>> inJson = JsonValues.at(body, pointer);
    if (!type.contains(MediaType.APPLICATION_FORM_URLENCODED_VALUE)) {
      return inJson.orElseThrow(
          () -> type.isEmpty() || type.contains("json") ? notJson() : unsupportedType());
    }
    String form = new String(body.bytes(), UTF_8);
    if (inJson.isEmpty() && (form.indexOf('{') >= 0 || form.indexOf('"') >= 0)) {
      throw notAForm(); // A more lenient JSON parser might still read it.
    }
    String field = pointer.toString().substring(1);
    List<String> values = new ArrayList<>(inJson.orElse(List.of()));
    collectFields(form, "&", field, values);
    if (form.indexOf(';') >= 0) {
      collectFields(form, "&;", field, values); // Some parsers also split at semicolons.
    }
    return values;
  }

  private static void collectFields(
      String form, String separators, String field, List<String> values) {
    for (String pair : StringUtils.tokenizeToStringArray(form, separators, false, true)) {
      String[] halves = pair.split("=", 2);
      String value = halves.length == 2 ? decode(halves[1]) : "";
      String name = decode(halves[0]);
      String path = pathOf(name);
      if (name.equalsIgnoreCase(field) || path.equalsIgnoreCase(field)) {
        values.add(value);
      } else if (StringUtils.startsWithIgnoreCase(path, field + "/")) {
        throw RefusalException.badRequest("The form nests other fields under '" + field + "'.");
      }
    }
  }

  /** PHP, Rails and Express read the name {@code user[email]} as {@code user/email}. */
  private static String pathOf(String name) {
    return String.join("/", StringUtils.tokenizeToStringArray(name, "[]"));
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException barePercentSign) {
      throw notAForm();
    }
  }

  private static void checkCharset(String charset, List<String> values) {
    boolean readsAlike =
        UTF_8_NAMES.contains(charset)
            || (ASCII_SUPERSETS.contains(charset)
                && values.stream().flatMapToInt(String::chars).allMatch(letter -> letter < 0x80));
    if (!readsAlike) {
      throw unsupported("Send the body in UTF-8, and declare no other charset.");
    }
  }

  private static RefusalException notJson() {
    return RefusalException.badRequest(
        "The body is not exactly one JSON value, or is too deep or has too long a number or name.");
  }

  private static RefusalException notAForm() {
    return RefusalException.badRequest(
        "The body is declared as a form, but is not percent-encoded. Send JSON as"
            + " application/json.");
  }

  private static RefusalException unsupportedType() {
    return unsupported("Send the body as application/json or application/x-www-form-urlencoded.");
  }

  private static RefusalException unsupported(String detail) {
    return new RefusalException(Problem.of(HttpStatus.UNSUPPORTED_MEDIA_TYPE, detail));
  }
}
