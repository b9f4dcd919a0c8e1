package dev.sluice.bench;

import static dev.sluice.bench.Figures.number;

import java.io.PrintStream;

/** Prints each table as it comes, and the targets of all suites at the end. */
final class Report {
  private final PrintStream out;
  private final Table targets = new Table("figure", "target", "measured", "verdict");

  Report(PrintStream out) {
    this.out = out;
  }

  void table(String title, Table table) {
    out.print("### " + title + "\n\n" + table.markdown() + "\n");
  }

  void atLeast(double bound, String figure, double measured) {
    target(figure, "at least " + number(bound), measured, measured >= bound);
  }

  void atMost(double bound, String figure, double measured) {
    target(figure, "at most " + number(bound), measured, measured <= bound);
  }

  void finish() {
    table("Targets", targets);
  }

  private void target(String figure, String target, double measured, boolean met) {
    targets.row(figure, target, number(measured), met ? "met" : "missed");
  }
}
