package dev.sluice.bench;

import java.io.IOException;

/** A suite that calls libraries in this JVM. It starts its own servers and does its own warm-up. */
non-sealed interface LibrarySuite extends Suite {
  void run(Workspace workspace, Pace pace, Report report) throws IOException, InterruptedException;
}
