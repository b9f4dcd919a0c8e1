package dev.sluice.bench.scale;

import java.util.function.BiFunction;

/**
 * One row of {@link ScaleSuite}.
 *
 * @param unit what the size counts
 * @param setUp gives the operation for a deployment and a size
 */
record Probe(
    Via via,
    String operation,
    int usualSize,
    String unit,
    Growth growth,
    BiFunction<Deployment, Integer, Operation> setUp) {

  /** The interface that is called. */
  enum Via {
    FILTER("filter"),
    DECIDE("decide mode"),
    JAVA("Java API"),
    ADMIN("admin API");

    final String label;

    Via(String label) {
      this.label = label;
    }
  }

  /** How the job itself grows with the size. */
  enum Growth {
    FLAT,
    LINEAR
  }

  /** What is timed. It throws if its answer is wrong. */
  interface Operation {
    void run();

    /** Runs before each turn, and is not timed. */
    default void prepare() {}

    default Operation preparedBy(Runnable preparation) {
      Operation timed = this;
      return new Operation() {
        @Override
        public void run() {
          timed.run();
        }

        @Override
        public void prepare() {
          preparation.run();
        }
      };
    }
  }

  String name() {
    return via.label + ": " + operation + ", by " + unit;
  }

  Operation on(Deployment deployment) {
    return setUp.apply(deployment, deployment.sized(usualSize));
  }
}
