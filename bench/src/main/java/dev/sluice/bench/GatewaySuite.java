package dev.sluice.bench;

import java.io.IOException;
import java.util.List;

/** A suite that sends HTTP through the gateway. */
non-sealed interface GatewaySuite extends Suite {
  /** The cases that the suite times. Their routes are configured and warmed up beforehand. */
  List<Case> cases();

  /** Further routes that it needs, which see no traffic until it runs. */
  default List<Route> coldRoutes() {
    return List.of();
  }

  /** Stores what its cases expect to find, before the warm-up. */
  default void prime(Rig rig) throws IOException, InterruptedException {}

  void run(Rig rig, Report report) throws IOException, InterruptedException;
}
