package dev.sluice.redis;

/**
 * What a script needs of its server, beyond an answer.
 *
 * @param lasting what it writes must not be lost: the server may not evict, and if it has replicas,
 *     a reply whose first number is positive counts only once one of them has the write
 * @param quarantine for so many microseconds after a restart that this gateway saw, the server is
 *     not asked, since it may have forgotten what is still in force
 */
public record Care(boolean lasting, long quarantine) {
  public static final Care NONE = new Care(false, 0);
  public static final Care LASTING = new Care(true, 0);

  public Care afterRestartWait(long micros) {
    return new Care(lasting, micros);
  }
}
