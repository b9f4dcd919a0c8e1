package dev.sluice.consumer;

import static dev.sluice.internal.http.RefusalException.badRequest;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Values;
import dev.sluice.internal.key.ApiKeys;
import dev.sluice.internal.key.Claims;
import java.time.Duration;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads what the admin API is sent. A refusal names the member, but no value: it may be a key. */
final class ConsumerInput {
  static final int MAX_PLAN_LENGTH = 128;
  static final int MAX_CLAIMS_BYTES = 4_096;

  private ConsumerInput() {}

  static String id(String id) {
    if (!Consumer.isValidId(id)) {
      throw badRequest(
          "A consumer's 'id' must have 1 to %d characters, and not be blank."
              .formatted(Consumer.MAX_ID_LENGTH));
    }
    return id;
  }

  /** Members that are left out stay, and null clears the plan or the claims. */
  static UnaryOperator<Consumer> change(JsonNode body) {
    String plan = body.has("plan") ? plan(body.get("plan")) : null;
    Map<String, Object> claims = body.has("claims") ? claims(body.get("claims")) : null;
    Boolean disabled = body.has("disabled") ? disabled(body.get("disabled")) : null;
    return before ->
        new Consumer(
            requireNonNullElse(plan, before.plan()),
            requireNonNullElse(claims, before.claims()),
            requireNonNullElse(disabled, before.disabled()),
            before.keys());
  }

  private static String plan(JsonNode plan) {
    if (plan.isNull()) {
      return "";
    }
    if (!plan.isString()
        || plan.asString().length() > MAX_PLAN_LENGTH
        || !isUnicode(plan.asString())) {
      throw badRequest(
          "'plan' must be text of at most %d characters, or null.".formatted(MAX_PLAN_LENGTH));
    }
    return plan.asString().strip();
  }

  private static Map<String, Object> claims(JsonNode claims) {
    if (claims.isNull()) {
      return Map.of();
    }
    String json = claims.toString();
    if (!claims.isObject() || !isUnicode(json) || json.getBytes(UTF_8).length > MAX_CLAIMS_BYTES) {
      throw badRequest(
          "'claims' must be a JSON object of at most %d bytes, or null."
              .formatted(MAX_CLAIMS_BYTES));
    }
    Map<String, Object> read = JsonMapper.shared().readValue(json, new TypeReference<>() {});
    Claims.check(read);
    return read;
  }

  private static boolean disabled(JsonNode disabled) {
    if (!disabled.isBoolean()) {
      throw badRequest("'disabled' must be true or false.");
    }
    return disabled.asBoolean();
  }

  static @Nullable Duration ttl(JsonNode body) {
    if (!body.hasNonNull("ttl")) {
      return null;
    }
    try {
      return Values.duration(textOf(body.get("ttl")).strip(), Duration.ofMillis(1));
    } catch (ConfigurationException quotingTheValue) {
      throw badRequest(
          "'ttl' must be a duration with a unit, such as \"90s\" or \"30d\", of at most %d days."
              .formatted(Values.MAX_DURATION.toDays()));
    }
  }

  static @Nullable String sha256(JsonNode body) {
    if (!body.hasNonNull("sha256")) {
      return null;
    }
    String hash =
        ApiKeys.parseHash(textOf(body.get("sha256")))
            .orElseThrow(() -> badRequest("'sha256' must be the key's SHA-256, as 64 hex digits."));
    if (hash.equals(ApiKeys.hash(""))) {
      throw badRequest("'sha256' is the hash of an empty key.");
    }
    return hash;
  }

  private static String textOf(JsonNode value) {
    return value.isString() ? value.asString() : "";
  }

  /** JSON can escape half of a surrogate pair, which UTF-8 cannot store. */
  private static boolean isUnicode(String text) {
    return UTF_8.newEncoder().canEncode(text);
  }
}
