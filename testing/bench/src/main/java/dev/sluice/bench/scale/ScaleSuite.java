package dev.sluice.bench.scale;

import static dev.sluice.bench.report.NumberFormats.number;

import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Rounds;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.scale.Probe.Growth;
import dev.sluice.bench.scale.Probe.Operation;
import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Workspace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/**
 * Finds costs that grow faster than their job. Each {@link Probe} runs on a {@link Deployment} of
 * the usual size and on one ten times as large, in alternate turns and one at a time, so both meet
 * the same noise. A time is the median of the later half of the turns. The gateways use only the
 * JIT's first tier, since the second would compete with them for minutes. So the ratios say more
 * than the times.
 */
public final class ScaleSuite implements StandaloneSuite {
  private static final int FACTOR = 10;
  private static final int MIN_TURNS = 6;
  private static final double MAX_FLAT_RATIO = 2;
  private static final double MAX_LINEAR_RATIO = 1.5 * FACTOR;

  private static final List<Probe> PROBES =
      Stream.of(RequestProbes.all(), JavaProbes.all(), AdminProbes.all())
          .flatMap(List::stream)
          .toList();

  private record Timing(Probe probe, double usualMillis, double tenfoldMillis) {
    double ratio() {
      return tenfoldMillis / usualMillis;
    }
  }

  @Override
  public String name() {
    return "scale";
  }

  @Override
  public Schedule schedule() {
    return new Schedule(1, Duration.ofSeconds(1), Duration.ZERO);
  }

  @Override
  public List<String> parts(Options options) {
    return PROBES.stream().map(Probe::name).toList();
  }

  @Override
  public void run(Workspace workspace, Options options, Report report) throws InterruptedException {
    List<Probe> probes = PROBES.stream().filter(probe -> options.runs(probe.name())).toList();
    if (options
        .jfr()
        .filter(wanted -> probes.stream().map(Probe::name).anyMatch(wanted.asPredicate()))
        .isPresent()) {
      throw new InvalidRunException("--jfr cannot record the cases of scale");
    }
    System.err.println("Starting and filling two deployments");
    List<Deployment> deployments = start(workspace);
    Schedule schedule = options.schedule(this);
    Duration span = schedule.span().multipliedBy(schedule.rounds()).plus(schedule.warmUp());
    List<Timing> timings = new ArrayList<>();
    for (Probe probe : probes) {
      Timing timing = measure(probe, deployments, span);
      System.err.printf("%s: %s%n", probe.name(), number(timing.ratio()));
      timings.add(timing);
    }
    report.table("Scale: time of an operation", tableOf(timings));
    reportWorst(timings, Growth.FLAT, MAX_FLAT_RATIO, report);
    reportWorst(timings, Growth.LINEAR, MAX_LINEAR_RATIO, report);
  }

  private static List<Deployment> start(Workspace workspace) throws InterruptedException {
    List<Callable<Deployment>> starts =
        List.of(() -> new Deployment(workspace, 1), () -> new Deployment(workspace, FACTOR));
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<Deployment> deployments = new ArrayList<>();
      for (Future<Deployment> started : threads.invokeAll(starts)) {
        deployments.add(started.get());
      }
      deployments.forEach(StoredData::write);
      return deployments;
    } catch (ExecutionException e) {
      throw new InvalidRunException(String.valueOf(e.getCause()));
    } finally {
      threads.shutdownNow();
    }
  }

  private static Timing measure(Probe probe, List<Deployment> deployments, Duration span) {
    Operation usual = probe.on(deployments.get(0));
    Operation tenfold = probe.on(deployments.get(1));
    List<Double> usualMillis = new ArrayList<>();
    List<Double> tenfoldMillis = new ArrayList<>();
    long endNanos = System.nanoTime() + span.toNanos();
    while (usualMillis.size() < MIN_TURNS || System.nanoTime() - endNanos < 0) {
      usualMillis.add(millisOf(usual));
      tenfoldMillis.add(millisOf(tenfold));
    }
    deployments.forEach(Deployment::endProbe);
    return new Timing(probe, laterMedian(usualMillis), laterMedian(tenfoldMillis));
  }

  private static double millisOf(Operation operation) {
    operation.prepare();
    long startNanos = System.nanoTime();
    operation.run();
    return (System.nanoTime() - startNanos) / 1e6;
  }

  private static double laterMedian(List<Double> turns) {
    return new Rounds(turns.subList(turns.size() / 2, turns.size())).median();
  }

  private static Table tableOf(List<Timing> timings) {
    var table =
        new Table(
            "interface", "operation", "usual size", "the job is", "ms", "ms at ten times", "ratio");
    for (Timing timing : timings) {
      Probe probe = timing.probe;
      table.row(
          probe.via().label,
          probe.operation(),
          probe.usualSize() + " " + probe.unit(),
          wordFor(probe.growth()),
          number(timing.usualMillis),
          number(timing.tenfoldMillis),
          number(timing.ratio()));
    }
    return table;
  }

  private static void reportWorst(
      List<Timing> timings, Growth growth, double bound, Report report) {
    timings.stream()
        .filter(timing -> timing.probe.growth() == growth)
        .max(Comparator.comparingDouble(Timing::ratio))
        .ifPresent(
            worst ->
                report.atMost(
                    bound,
                    "scale: highest ratio of a %s job (%s)"
                        .formatted(wordFor(growth), worst.probe.name()),
                    worst.ratio()));
  }

  private static String wordFor(Growth growth) {
    return growth.name().toLowerCase(Locale.ROOT);
  }
}
