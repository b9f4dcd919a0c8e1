package dev.sluice.internal.activity;

import dev.sluice.core.internal.key.Subject;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A refusal as the admin API shows it. Its JSON is also stored, so members may only be added.
 *
 * @param key safe to show
 * @param user the request's verified user, if it had one
 */
public record Refusal(
    Instant time,
    String route,
    String filter,
    String name,
    String key,
    String id,
    @Nullable String user,
    int status,
    String rule,
    @Nullable String plan,
    @Nullable Long cost,
    boolean shadow) {

  Subject subject() {
    return new Subject(name, key, id);
  }
}
