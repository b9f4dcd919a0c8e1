package dev.sluice.internal.upstream;

/**
 * What a {@link Meter} has read.
 *
 * @param isFinal false if the call may have used more, as one that was cut short may
 */
public record Reading(long amount, boolean isFinal) {
  public static final Reading NOTHING = new Reading(0, true);
  public static final Reading UNKNOWN = new Reading(0, false);

  /** The cost of a call for which so much was reserved. */
  public long cost(long reserved) {
    return isFinal ? amount : Math.max(amount, reserved);
  }
}
