package dev.sluice.internal.llm;

import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.llm.ApiFormat.Operation;
import dev.sluice.internal.llm.ApiFormat.Role;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamContext;

/**
 * Reads an LLM request's body in one pass.
 *
 * <p>Servers differ in what they accept: names in any letter case, the first or the last of two
 * members, numbers in strings, -1 for no cap. So any spelling of a cap can raise the estimate, but
 * only a positive number, given once and under the API's own name, can lower it.
 */
final class RequestReader implements JsonFeed.Listener {
  /** What an image, a sound or a file is taken to cost, whatever its size. */
  static final long ATTACHMENT_TOKENS = 1_000;

  /** What the body says, and how to make it ask for usage. */
  record Result(Estimate estimate, UsageOption usageOption) {}

  private record Member(String pointer, Role role) {}

  private static final PointerTable<Member> MEMBERS = new PointerTable<>(RequestReader::loosely);
  private static final Map<ApiFormat, PointerTable<Role>> EXACT_MEMBERS = new HashMap<>();
  private static final Set<String> ATTACHMENTS =
      ApiFormat.ALL.stream()
          .flatMap(format -> format.attachments().stream())
          .map(RequestReader::loosely)
          .collect(Collectors.toUnmodifiableSet());

  /** Encrypted reasoning that a client hands back. Its length says little about its tokens. */
  private static final Set<String> OPAQUE =
      Set.of("signature", "thoughtsignature", "encryptedcontent");

  /** A model reads these as text, even if they hold a data URL. */
  private static final Set<String> TEXTS =
      Set.of("content", "text", "input", "prompt", "system", "instructions", "output");

  static {
    for (ApiFormat format : ApiFormat.ALL) {
      PointerTable<Role> exact = new PointerTable<>();
      format.requestMembers().forEach(exact::putIfAbsent);
      format
          .requestMembers()
          .forEach((pointer, role) -> MEMBERS.putIfAbsent(pointer, new Member(pointer, role)));
      EXACT_MEMBERS.put(format, exact);
    }
  }

  private final ApiPath path;
  private final TextEstimator text = new TextEstimator();
  private final UsageOption usageOption = new UsageOption();
  private final Set<Member> seen = new HashSet<>();

  private boolean begun;
  private boolean inInput;
  private long input;
  private long cap;
  private boolean namesOwnCap;
  private boolean doubtful;
  private long choices = 1;
  private long prompts;

  private RequestReader(ApiPath path) {
    this.path = path;
  }

  /** Throws {@link RefusalException} unless the body is one JSON object. */
  static Result read(Body body, ApiPath path) {
    RequestReader reader = new RequestReader(path);
    JsonFeed json = new JsonFeed(reader, reader.text);
    body.chunks().forEach(chunk -> json.feed(chunk, 0, chunk.length));
    if (!json.end()) {
      throw notJson();
    }
    return new Result(reader.estimate(), reader.usageOption);
  }

  static String loosely(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }

  private static RefusalException notJson() {
    return RefusalException.badRequest(
        "The body is not one JSON object in UTF-8, or is too deep or has too long a number.");
  }

  private Estimate estimate() {
    long outputs =
        path.operation() == Operation.EMBED ? 0 : (long) ((double) choices * Math.max(1, prompts));
    return new Estimate(input, cap, namesOwnCap && !doubtful, outputs);
  }

  @Override
  public void onToken(JsonToken token, JsonFeed json) {
    TokenStreamContext position = json.position();
    if (position.inRoot() && !token.isStructEnd()) {
      if (begun || token != JsonToken.START_OBJECT) {
        throw notJson();
      }
      begun = true;
      return;
    }
    usageOption.onToken(token, json);
    if (token.isStructEnd()) {
      return;
    }
    Member member = token == JsonToken.PROPERTY_NAME ? null : MEMBERS.get(position);
    if (position.getNestingDepth() == 1) {
      inInput =
          token != JsonToken.PROPERTY_NAME
              && (member == null ? path.format() == null : member.role == Role.INPUT);
    }
    if (member != null) {
      onMember(member, token, json);
    }
    boolean prose = text.isProse();
    long tokens = text.finish();
    if (inInput) {
      input +=
          token == JsonToken.VALUE_STRING
              ? tokensOfString(json, tokens, prose)
              : Math.max(1, tokens);
    }
  }

  private void onMember(Member member, JsonToken token, JsonFeed json) {
    if (member.role == Role.PROMPT) {
      prompts += token.isNumeric() ? 0 : 1; // Numbers are the tokens of one prompt.
      return;
    }
    doubtful |= !seen.add(member);
    if (member.role == Role.INPUT || token == JsonToken.VALUE_NULL) {
      return;
    }
    long count = json.count();
    if (count < 0 && !token.isNumeric()) {
      throw RefusalException.badRequest("The member " + member.pointer + " must be a number.");
    }
    if (member.role == Role.CHOICES) {
      choices = Math.max(choices, count);
    } else {
      cap = Math.max(cap, count);
      doubtful |= count < 1 || !token.isNumeric();
      namesOwnCap |= isOwnCap(json.position());
    }
  }

  /** On an unknown path, the body tells the format. */
  private boolean isOwnCap(TokenStreamContext position) {
    return EXACT_MEMBERS.entrySet().stream()
        .filter(each -> path.format() == null || each.getKey().equals(path.format()))
        .anyMatch(each -> each.getValue().get(position) == Role.OUTPUT_CAP);
  }

  /** An attachment that is plain text is read as such, so it costs no less. */
  private static long tokensOfString(JsonFeed json, long asText, boolean prose) {
    TokenStreamContext position = json.position();
    String name = position.inObject() ? loosely(position.currentName()) : "";
    TokenStreamContext parent = position.getParent();
    while (parent.inArray()) {
      parent = parent.getParent();
    }
    if (parent.inObject() && ATTACHMENTS.contains(loosely(parent.currentName()) + "/" + name)) {
      return prose ? Math.max(asText, ATTACHMENT_TOKENS) : ATTACHMENT_TOKENS;
    }
    if (prose || TEXTS.contains(name)) {
      return asText;
    }
    if (json.text().startsWith("data:")) {
      return ATTACHMENT_TOKENS;
    }
    return OPAQUE.contains(name) ? Math.min(asText, ATTACHMENT_TOKENS) : asText;
  }
}
