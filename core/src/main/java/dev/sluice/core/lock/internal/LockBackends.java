package dev.sluice.core.lock.internal;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The stores that locks can use: the shared one, and the Redlock servers if any are configured. */
public record LockBackends(Backend single, @Nullable Backend redlock) {

  /** A store of locks, and this process's wait queues for it. */
  public record Backend(LockStore store, Semaphores semaphores) {
    public Backend(LockStore store, Time time) {
      this(store, new Semaphores(store, time));
    }

    /** See {@link LockStore#revoke}. It also wakes the lock's waiters. */
    public Mono<LockStore.Revocation> revoke(String id, long fencingToken) {
      return store.revoke(id, fencingToken).doOnNext(result -> semaphores.signalAvailable(id));
    }
  }

  public Backend select(boolean useRedlock) {
    Backend backend = useRedlock ? redlock : single;
    if (backend == null) {
      throw new ConfigurationException(
          "the mode 'redlock' needs servers in sluice.lock.redlock-nodes.");
    }
    return backend;
  }
}
