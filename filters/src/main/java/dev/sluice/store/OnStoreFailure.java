package dev.sluice.store;

import dev.sluice.config.Arguments;
import dev.sluice.config.Values;

/** What a limit does while its store gives no answer. */
public enum OnStoreFailure {
  /** Each gateway enforces its share. */
  LOCAL,
  ALLOW,
  DENY;

  public static OnStoreFailure read(Arguments arguments) {
    return arguments.get(
        "on-store-failure", "local", text -> Values.choice(text, OnStoreFailure.class));
  }

  /** One gateway's part of an amount, rounded up. */
  public static long share(long amount, int gateways) {
    return Math.floorDiv(amount + gateways - 1, gateways);
  }
}
