package dev.sluice.core.internal.redis;

import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;

/** The instances that share a Redis. It supplies the number last seen alive, this one included. */
public interface Fleet extends IntSupplier {
  /** An instance with a name, and for how long it had been silent when Redis answered. */
  record Member(String name, boolean self, long silentMicros) {}

  /** The members that were heard in the minute before an answer, and that answer's age. */
  record Roster(List<Member> members, long ageMicros) {}

  /** Puts this instance on the roster, from its next heartbeat. Call it once. */
  void enroll(String name);

  /** As of the last heartbeat that Redis answered, if any. */
  Optional<Roster> roster();
}
