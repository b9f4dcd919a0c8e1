package dev.sluice.internal.key;

import reactor.core.publisher.Mono;

/** Finds a user's plan without a request of theirs. */
public interface UserPlans {
  /**
   * The plan of the consumer with this id, or else of the user's first entry in {@code
   * sluice.api-keys}. Empty if neither names one: a plan in a JWT is not known here.
   */
  Mono<String> planOf(String user);
}
