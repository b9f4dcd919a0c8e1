package dev.sluice.consumer;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Values;
import dev.sluice.internal.admin.AdminRequest;
import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.key.ApiKeyHeaders;
import dev.sluice.internal.key.ApiKeys;
import dev.sluice.internal.key.Secret;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;

/** Consumers and their keys, in the admin API. */
record ConsumerAdmin(Consumers consumers, ApiKeys configuredKeys, Secret secret)
    implements AdminResource {
  private static final int DEFAULT_PAGE_SIZE = 100;
  private static final int MAX_PAGE_SIZE = 200;
  private static final int KEY_BYTES = 32;
  private static final int KEY_ID_BYTES = 12;

  record ConsumerView(
      String id,
      @Nullable String plan,
      Map<String, Object> claims,
      boolean disabled,
      List<KeyView> keys) {
    static ConsumerView of(String id, Consumer consumer) {
      return new ConsumerView(
          id,
          consumer.plan().isEmpty() ? null : consumer.plan(),
          consumer.claims(),
          consumer.disabled(),
          consumer.keys().stream().map(key -> KeyView.of(key, null)).toList());
    }
  }

  /** Only the answer to the request that generated a key has {@code key}. */
  record KeyView(
      String id,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String key,
      Instant createdAt,
      @Nullable Instant expiresAt) {
    static KeyView of(Consumer.Key key, @Nullable String generated) {
      return new KeyView(
          key.id(),
          generated,
          Instant.ofEpochMilli(key.createdAtMillis()),
          key.expiresAtMillis() == Consumer.Key.NEVER
              ? null
              : Instant.ofEpochMilli(key.expiresAtMillis()));
    }

    @Override
    public String toString() {
      return id;
    }
  }

  record PageView(List<ConsumerView> consumers, @Nullable String next) {}

  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "GET consumers?after&prefix&limit", this::list,
        "GET consumers/ID", this::get,
        "POST consumers/ID", this::save,
        "DELETE consumers/ID", this::delete,
        "POST consumers/ID/keys", this::addKey,
        "DELETE consumers/ID/keys/KEYID", this::revokeKey);
  }

  private Mono<PageView> list(AdminRequest request) {
    int size = request.parameter("limit").map(ConsumerAdmin::pageSize).orElse(DEFAULT_PAGE_SIZE);
    return consumers
        .list(
            request.parameter("prefix").orElse(""), request.parameter("after").orElse(""), size + 1)
        .map(
            found ->
                new PageView(
                    found.stream()
                        .limit(size)
                        .map(each -> ConsumerView.of(each.id(), each.consumer()))
                        .toList(),
                    found.size() > size ? found.get(size - 1).id() : null));
  }

  private static int pageSize(String text) {
    return ConfigurationException.within(
        "limit", () -> (int) Values.number(text, 1, MAX_PAGE_SIZE));
  }

  private Mono<ConsumerView> get(AdminRequest request) {
    String id = idIn(request);
    return consumers.get(id).map(consumer -> ConsumerView.of(id, consumer));
  }

  private Mono<ConsumerView> save(AdminRequest request) {
    String id = idIn(request);
    return consumers
        .save(id, ConsumerInput.change(request.json(List.of("plan", "claims", "disabled"))))
        .doOnNext(
            saved ->
                request.log(
                    "save consumer",
                    "%s (plan '%s'%s)"
                        .formatted(id, saved.plan(), saved.disabled() ? ", disabled" : "")))
        .map(saved -> ConsumerView.of(id, saved));
  }

  private Mono<Void> delete(AdminRequest request) {
    String id = idIn(request);
    return consumers.delete(id).doOnSuccess(done -> request.log("delete consumer", id));
  }

  private Mono<KeyView> addKey(AdminRequest request) {
    String id = idIn(request);
    JsonNode body = request.json(List.of("ttl", "sha256"));
    Duration ttl = ConsumerInput.ttl(body);
    String imported = ConsumerInput.sha256(body);
    if (imported == null) {
      String key = ApiKeyHeaders.KEY_PREFIX + secret.randomText(KEY_BYTES);
      return addKey(request, id, ApiKeys.hash(key), ttl).map(added -> KeyView.of(added, key));
    }
    if (configuredKeys.ownerOf(imported) != null) {
      throw Consumers.conflict("'sha256' is a key in sluice.api-keys. Remove it there first.");
    }
    return addKey(request, id, imported, ttl).map(added -> KeyView.of(added, null));
  }

  private Mono<Consumer.Key> addKey(
      AdminRequest request, String id, String sha256, @Nullable Duration ttl) {
    return consumers
        .addKey(id, secret.randomText(KEY_ID_BYTES), sha256, ttl)
        .doOnNext(key -> request.log("add key " + key.id() + " to consumer", id));
  }

  private Mono<Void> revokeKey(AdminRequest request) {
    String id = idIn(request);
    String keyId = request.variable("KEYID");
    return consumers
        .revokeKey(id, keyId)
        .doOnSuccess(done -> request.log("revoke key " + keyId + " of consumer", id));
  }

  private static String idIn(AdminRequest request) {
    return ConsumerInput.id(request.variable("ID"));
  }
}
