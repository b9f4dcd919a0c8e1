package dev.sluice;

import dev.sluice.testkit.RedisCluster;

/**
 * A cluster takes seconds to form, so tests that keep to their own keys and stop no node share one.
 */
public final class SharedCluster {
  public static final RedisCluster CLUSTER = RedisCluster.start(0);

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(CLUSTER::close));
  }

  private SharedCluster() {}
}
