package dev.sluice.internal.admin;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.key.KeyTerm;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.key.KeySource;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** An authenticated request to the admin API. */
public final class AdminRequest {
  static final String NAME = "NAME";
  private static final Logger log = LoggerFactory.getLogger(AdminRequest.class);

  private static final List<String> EVERYBODY = List.of(KeyTerm.EVERYBODY);

  /** These hold a consumer's id, which may have a space at one end. */
  private static final List<String> ANY_TEXT = List.of("after", "prefix", "user");

  /** A paging loop may start with these empty, which is as if they were left out. */
  private static final List<String> MAY_BE_EMPTY = List.of("after", "prefix");

  private static final int MAX_QUOTED_LENGTH = 24;
  private static final ObjectReader STRICT_JSON =
      JsonMapper.shared()
          .reader()
          .with(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private static final Pattern DUPLICATE = Pattern.compile("Duplicate .*? [\"'](.*)[\"']");

  private final ServerWebExchange exchange;
  private final Map<String, String> variables;
  private volatile boolean written;

  /**
   * Refuses unknown and empty parameters: ignoring one could apply a write to every key, or for
   * ever.
   */
  AdminRequest(ServerWebExchange exchange, Map<String, String> variables, List<String> known) {
    exchange
        .getRequest()
        .getQueryParams()
        .forEach((parameter, values) -> check(parameter, values, known));
    if (exchange.getRequest().getQueryParams().keySet().containsAll(List.of("key", "id"))) {
      throw RefusalException.badRequest("Give 'key' or 'id', not both.");
    }
    this.exchange = exchange;
    this.variables = variables;
  }

  private static void check(String parameter, List<String> values, List<String> known) {
    if (!known.contains(parameter)) {
      throw Spelling.unknown("parameter", quotable(parameter), known);
    }
    if (values.size() > 1 && !parameter.equals("key")) {
      throw RefusalException.badRequest("'" + parameter + "' is given more than once.");
    }
    for (String value : values) {
      boolean valid =
          StringUtils.hasLength(value)
              ? ANY_TEXT.contains(parameter) || value.equals(value.strip())
              : MAY_BE_EMPTY.contains(parameter);
      if (!valid) {
        throw RefusalException.badRequest(
            "'"
                + parameter
                + "' is empty, or has a space at one end. Write + as %2B, and # as %23.");
      }
    }
  }

  public static RefusalException notFound(String detail) {
    return new RefusalException(Problem.of(HttpStatus.NOT_FOUND, detail));
  }

  public static RefusalException conflict(String detail) {
    return new RefusalException(Problem.of(HttpStatus.CONFLICT, detail));
  }

  /** The path segment that stands for {@code NAME}. */
  public String name() {
    return variable(NAME);
  }

  /** The decoded path segment that stands for a variable of the operation's signature. */
  public String variable(String variable) {
    return requireNonNull(variables.get(variable), variable);
  }

  /** Whether {@code Accept} names this very type. */
  public boolean asksFor(MediaType type) {
    try {
      return type.isPresentIn(exchange.getRequest().getHeaders().getAccept());
    } catch (InvalidMediaTypeException e) {
      throw RefusalException.badRequest("The header Accept is not a list of media types.");
    }
  }

  public Optional<String> parameter(String parameter) {
    return parameters(parameter).stream().filter(StringUtils::hasLength).findFirst();
  }

  /** A parameter as {@code reader} reads it. A refusal names the parameter. */
  public <T> Optional<T> parameter(String parameter, Function<String, T> reader) {
    return parameter(parameter)
        .map(text -> ConfigurationException.within(parameter, () -> reader.apply(text)));
  }

  public Optional<Long> number(String parameter, long min, long max) {
    return parameter(parameter, text -> Values.number(text, min, max));
  }

  private List<String> parameters(String parameter) {
    return exchange.getRequest().getQueryParams().getOrDefault(parameter, List.of());
  }

  /** The settings of the filters that have the request's name. Never empty. */
  public <S> List<S> filters(String kind, Stream<S> all, Function<S, String> nameOf) {
    String name = name();
    List<S> candidates = all.toList();
    List<S> named = candidates.stream().filter(each -> nameOf.apply(each).equals(name)).toList();
    if (named.isEmpty()) {
      List<String> names = candidates.stream().map(nameOf).distinct().sorted().toList();
      throw notFound(String.valueOf(Spelling.unknown(kind + " name", name, names).getMessage()));
    }
    return named;
  }

  /** The values of {@code key}, one for each part. */
  public List<String> keyValues() {
    List<String> given = parameters("key");
    if (given.stream().anyMatch(Key::isDigest)) {
      throw RefusalException.badRequest(
          "That is the digest of a key. Give its real value, or the id from its row.");
    }
    return given;
  }

  /**
   * The subjects that {@code key} or {@code id} identifies, one for each source that could yield
   * it. Never empty.
   */
  public List<Subject> subjects(List<KeySource> sources) {
    String name = name();
    Optional<String> id = parameter("id");
    List<String> given = keyValues();
    // With no key, the whole route is meant; but not if the key may just be missing.
    List<String> values =
        given.isEmpty() && sources.stream().allMatch(KeySource::isRoute) ? EVERYBODY : given;
    boolean wholeRoute = values.equals(EVERYBODY) && sources.stream().anyMatch(KeySource::isRoute);
    List<Subject> subjects =
        sources.stream()
            .filter(source -> !wholeRoute || source.isRoute())
            .flatMap(
                source ->
                    id.isPresent()
                        ? Subject.withId(id.get(), name, source.spec()).stream()
                        : source.keyOf(values).map(key -> key.subjectIn(name)).stream())
            .distinct()
            .toList();
    if (subjects.isEmpty()) {
      throw RefusalException.badRequest(
          "'%s' counts by %s. Give key=VALUE for each part (* for the route), or the id from one of its rows."
              .formatted(
                  name,
                  sources.stream()
                      .map(KeySource::toString)
                      .distinct()
                      .collect(joining(" and by "))));
    }
    return subjects;
  }

  /**
   * The members of the JSON body, whatever its Content-Type says, as text. A list is joined with
   * commas.
   */
  public Map<String, String> members(List<String> known) {
    Map<String, String> members = new HashMap<>();
    json(known)
        .properties()
        .forEach(
            member -> {
              JsonNode value = member.getValue();
              if (!value.isNull()) {
                members.put(
                    member.getKey(),
                    (value.isArray() ? value.valueStream() : Stream.of(value))
                        .map(item -> item.isString() ? item.asString().strip() : item.toString())
                        .collect(joining(", ")));
              }
            });
    return members;
  }

  /**
   * The JSON object in the body, whatever its Content-Type says; an empty body is {@code {}}. No
   * refusal quotes a value, which might be a key.
   */
  public ObjectNode json(List<String> knownMembers) {
    JsonNode document = document();
    if (document.isMissingNode()) {
      return JsonMapper.shared().createObjectNode();
    }
    if (!(document instanceof ObjectNode object)) {
      throw RefusalException.badRequest("The body must be a JSON object.");
    }
    for (String member : object.propertyNames()) {
      if (!knownMembers.contains(member)) {
        throw Spelling.unknown("member", quotable(member), knownMembers);
      }
    }
    return object;
  }

  private JsonNode document() {
    try {
      return STRICT_JSON.readTree(Bodies.of(exchange).bytes());
    } catch (JacksonException e) {
      // Jackson's message quotes the body.
      Matcher duplicate = DUPLICATE.matcher(String.valueOf(e.getOriginalMessage()));
      throw RefusalException.badRequest(
          duplicate.matches()
              ? "The body has the member '%s' twice.".formatted(quotable(duplicate.group(1)))
              : "The body is not JSON, or has more than one value.");
    }
  }

  /** A name that is too long to be a misspelling may be a key in the wrong place. */
  private static String quotable(String name) {
    return name.length() <= MAX_QUOTED_LENGTH ? name : name.substring(0, 4) + "...";
  }

  /** Whether a write has been logged. */
  boolean hasWritten() {
    return written;
  }

  /** Logs a write. The query is left out, since a key may be a credential. */
  public void log(String action, Object target) {
    written = true;
    InetSocketAddress peer = exchange.getRequest().getRemoteAddress();
    OffLoop.run(
        () ->
            log.info(
                "Admin API, from {}: {}",
                peer,
                StringEscapeUtils.escapeJava(action + " " + target)));
  }
}
