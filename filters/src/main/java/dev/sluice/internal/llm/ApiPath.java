package dev.sluice.internal.llm;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.internal.llm.ApiFormat.Operation;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * What the end of a request's path says, under any prefix. An unknown path is taken to generate.
 *
 * @param format null for an unknown path
 */
record ApiPath(@Nullable ApiFormat format, Operation operation) {
  private record Rule(Pattern pattern, ApiPath meaning) {}

  private static final ApiPath UNKNOWN = new ApiPath(null, Operation.GENERATE);
  private static final List<Rule> RULES = ApiFormat.ALL.stream().flatMap(ApiPath::rulesOf).toList();
  private static final Pattern ESCAPE = Pattern.compile("%([2-7][0-9a-fA-F])");
  private static final Pattern PARAMETERS = Pattern.compile(";[^/]*+");

  /** With these, a server may stop reading the path before its end, or resolve it to another. */
  private static final Pattern AMBIGUOUS =
      Pattern.compile("[^a-z0-9/:@._~-]|\\.\\.|/completions/|generatecontent.");

  private static final int MAX_CACHED_LENGTH = 256;

  /** Most requests go to a few paths, and a match takes a dozen searches. */
  private static final LoadingCache<String, ApiPath> RECENT =
      Caches.newBuilder().maximumSize(256).build(ApiPath::match);

  private static Stream<Rule> rulesOf(ApiFormat format) {
    return format.operations().entrySet().stream()
        .map(
            each ->
                new Rule(
                    Pattern.compile(each.getKey() + "$"), new ApiPath(format, each.getValue())));
  }

  /** The target is encoded, and may have a query. */
  static ApiPath of(String target) {
    int query = target.indexOf('?');
    String path = query < 0 ? target : target.substring(0, query);
    return path.length() > MAX_CACHED_LENGTH ? match(path) : RECENT.get(path);
  }

  private static ApiPath match(String encoded) {
    String decoded =
        ESCAPE
            .matcher(encoded)
            .replaceAll(
                hex ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(hex.group(1), 16))))
            .toLowerCase(Locale.ROOT);
    String path =
        StringUtils.trimTrailingCharacter(PARAMETERS.matcher(decoded).replaceAll(""), '/');
    for (Rule rule : RULES) {
      if (rule.pattern.matcher(path).find()) {
        return rule.meaning.costsLess() && AMBIGUOUS.matcher(decoded).find()
            ? UNKNOWN
            : rule.meaning;
      }
    }
    return UNKNOWN;
  }

  private boolean costsLess() {
    return operation == Operation.FREE || operation == Operation.EMBED;
  }

  /** Whether a stream from here reports its usage only if it is asked to. */
  boolean isCompletions() {
    return format instanceof OpenAiChat && operation == Operation.GENERATE;
  }
}
