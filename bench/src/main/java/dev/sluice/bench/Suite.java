package dev.sluice.bench;

/** The measurements of one capability, and the targets that they are held to. */
sealed interface Suite permits GatewaySuite, StandaloneSuite {
  /** What the command line calls it. */
  String name();

  /** The rounds and the warm-up that it needs, unless the command line says otherwise. */
  Pace pace();
}
