package dev.sluice.store;

/** The store gave no answer. Whether it did what was asked is not known. */
public final class StoreUnavailable extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StoreUnavailable(String reason) {
    super(reason, null, false, false);
  }
}
