package dev.sluice.auth;

import dev.sluice.internal.key.Identity;

/** The credential is good, but its user is a consumer who is disabled. */
final class DisabledUserException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient Identity user;

  DisabledUserException(Identity user) {
    super(null, null, false, false);
    this.user = user;
  }

  Identity user() {
    return user;
  }
}
