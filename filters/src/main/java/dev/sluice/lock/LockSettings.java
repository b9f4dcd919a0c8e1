package dev.sluice.lock;

import java.util.Set;
import org.springframework.http.HttpMethod;

/** The arguments of one Lock filter. No {@code methods} means all. */
record LockSettings(SemaphoreSettings semaphore, Set<HttpMethod> methods, Mode mode) {
  enum Mode {
    SINGLE,
    REDLOCK
  }
}
