package dev.sluice.bench.harness;

import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Records the gateway with JFR, and weighs its heap. A recorded case is run apart, so that no
 * figure includes JFR.
 */
public record Profiler(Workspace workspace, Gateway gateway) {
  /** Without these, samples in inlined code are attributed to the nearest safepoint. */
  private static final List<String> JVM_OPTIONS =
      List.of(
          "-XX:+UnlockDiagnosticVMOptions",
          "-XX:+DebugNonSafepoints",
          "-XX:FlightRecorderOptions:stackdepth=256");

  private static final Pattern HISTOGRAM_TOTAL = Pattern.compile("(?m)^Total\\s+\\d+\\s+(\\d+)");
  private static final Path FOLDER = Path.of("testing/bench/target");
  private static final Duration LENGTH = Duration.ofSeconds(15);

  static List<String> jvmOptions(Options options) {
    return options.jfr().isPresent() ? JVM_OPTIONS : List.of();
  }

  void record(Case profiled, Schedule.Meter<Case, ?> meter)
      throws IOException, InterruptedException {
    String name = profiled.name().toLowerCase(Locale.ROOT).replace(",", "").replace(' ', '-');
    Path file = FOLDER.resolve(name + ".jfr").toAbsolutePath();
    System.err.println("Recording " + file);
    jfr("JFR.start", "name=" + name, "settings=profile", "jdk.ExecutionSample#period=2ms");
    meter.measure(profiled, LENGTH);
    jfr("JFR.stop", "name=" + name, "filename=\"" + file + "\"");
  }

  /** The heap in use after a full collection. */
  public double liveHeapMb() throws IOException, InterruptedException {
    String histogram = jcmd("GC.class_histogram");
    Matcher total = HISTOGRAM_TOTAL.matcher(histogram);
    if (!total.find()) {
      throw new InvalidRunException("GC.class_histogram failed:\n" + histogram);
    }
    return Long.parseLong(total.group(1)) / Math.pow(2, 20);
  }

  private void jfr(String... words) throws IOException, InterruptedException {
    String output = jcmd(words);
    // jcmd's status is 0 even when the JVM refuses the command.
    if (!output.contains("Started recording") && !output.contains("Stopped recording")) {
      throw new InvalidRunException(words[0] + " failed:\n" + output);
    }
  }

  private String jcmd(String... words) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "jcmd").toString());
    command.add(String.valueOf(gateway.process().pid()));
    command.addAll(List.of(words));
    return workspace.run(command.toArray(String[]::new)).output();
  }
}
