package dev.sluice.internal.http;

/** What one buffered body takes of the {@link BodyMemory}. It starts with one holder. */
public final class BodyBudget {
  /** So much of a body is not charged, so that large bodies cannot crowd out the ordinary ones. */
  static final int FREE_BYTES = 16 * 1024;

  private static final int OVERHEAD_BYTES_PER_CHUNK = 32;

  /** Whether a chunk may be kept. */
  public enum Verdict {
    FITS,
    TOO_LARGE,
    NO_ROOM
  }

  private final BodyMemory memory;
  private final long maxBytes;
  private long bodyBytes;
  private long heapBytes;
  private long chargedBytes;
  private int holders = 1;

  BodyBudget(BodyMemory memory, long maxBytes) {
    this.memory = memory;
    this.maxBytes = maxBytes;
  }

  /** Charges one more chunk. Calls must not overlap. */
  public Verdict add(int bytes) {
    bodyBytes += bytes;
    if (bodyBytes > maxBytes) {
      return Verdict.TOO_LARGE;
    }
    long grown = heapBytes + bytes + OVERHEAD_BYTES_PER_CHUNK;
    long due = Math.max(0, grown - Math.max(heapBytes, FREE_BYTES));
    // No lock is held while taking: that may evict an upload, which releases its budget.
    if (!isHeld() || (due > 0 && !(memory.take(due) && keep(due)))) {
      return Verdict.NO_ROOM;
    }
    heapBytes = grown;
    return Verdict.FITS;
  }

  private synchronized boolean isHeld() {
    return holders > 0;
  }

  private synchronized boolean keep(long takenBytes) {
    if (holders == 0) {
      memory.giveBack(takenBytes);
      return false;
    }
    chargedBytes += takenBytes;
    return true;
  }

  /** The size limit of this body, in bytes. */
  public long most() {
    return maxBytes;
  }

  synchronized boolean isCharged() {
    return chargedBytes > 0;
  }

  public synchronized void retain() {
    holders++;
  }

  /** Gives the memory back once the last holder has let go. */
  public synchronized void release() {
    if (--holders == 0) {
      giveBack();
    }
  }

  synchronized void giveBack() {
    if (chargedBytes > 0) {
      memory.giveBack(chargedBytes);
      chargedBytes = 0;
    }
  }
}
