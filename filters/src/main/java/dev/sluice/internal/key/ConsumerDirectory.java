package dev.sluice.internal.key;

import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** Finds consumers for {@code Authenticate}. What the gateway already knows is a scalar Mono. */
public interface ConsumerDirectory {
  /** A consumer, as a user with its plan and claims. */
  record Account(Identity user, boolean disabled) {}

  /** Whether the store had any consumers when it last answered. */
  enum Presence {
    UNKNOWN,
    NONE,
    SOME
  }

  /** Starts following the store's changes, ahead of the first request. */
  void follow();

  Presence presence();

  /**
   * The owner of a key that has not expired. For a key that the gateway does not know, it fails if
   * the store does, and with a 429 refusal if the client's address has tried too many wrong ones.
   */
  Mono<Account> byKey(String sha256, Supplier<String> clientAddress);

  /** The consumer with this id. If the store fails, it is the last one known, or else none. */
  Mono<Account> byId(String id);
}
