package dev.sluice.bench;

import java.io.IOException;
import java.util.List;

/** The measurements of one capability, and the targets that they are held to. */
interface Suite {
  /** What the command line calls it. */
  String name();

  /** The cases that the suite times. Their routes are configured and warmed up beforehand. */
  List<Case> cases();

  /** Further routes that it needs, which see no traffic until it runs. */
  default List<Route> coldRoutes() {
    return List.of();
  }

  void run(Rig rig, Report report) throws IOException, InterruptedException;
}
