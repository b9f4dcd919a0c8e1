package dev.sluice.store;

/** The store did not do what was asked, or did not say so in time. */
public final class StoreUnavailable extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String advice;
  private final boolean mayHaveRun;

  private StoreUnavailable(String reason, String advice, boolean mayHaveRun) {
    super(reason, null, false, false);
    this.advice = advice;
    this.mayHaveRun = mayHaveRun;
  }

  /** A call whose fate is not known. */
  public StoreUnavailable(String reason) {
    this(reason, "Try again.", true);
  }

  public static StoreUnavailable notAsked(String reason) {
    return new StoreUnavailable(reason, "Try again.", false);
  }

  /** The store is not fit for the call. The cause names no address, so clients may be told it. */
  public static StoreUnavailable unfit(String cause) {
    return new StoreUnavailable(cause, cause, false);
  }

  /** A sentence for the client. */
  public String advice() {
    return advice;
  }

  public boolean mayHaveRun() {
    return mayHaveRun;
  }

  /** The same failure, for a call to several servers of which others may have acted. */
  public StoreUnavailable partOfACallThatMayHaveRun() {
    return new StoreUnavailable(String.valueOf(getMessage()), advice, true);
  }

  public static StoreUnavailable nearlyFull() {
    return unfit("Redis is over 80% of its maxmemory, and takes nothing new. Try again later.");
  }
}
