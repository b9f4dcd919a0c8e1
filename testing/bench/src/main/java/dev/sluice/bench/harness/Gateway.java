package dev.sluice.bench.harness;

import static java.util.stream.Collectors.joining;

import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.bench.tools.Traffic;
import dev.sluice.bench.tools.Workspace;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A gateway in a JVM of its own. Jars are copied, as a build would change them under the JVM. */
public record Gateway(
    ProcessHandle process, int port, int managementPort, int heapMb, Path jar, Path log)
    implements ProxyProcess {
  public static final int HEAP_MB = 512;

  public static final Path SERVICE_JAR = Path.of("gateway-app/target/sluice.jar");
  private static final Path RIVALS_JAR = Path.of("testing/bench/target/sluice-bench.jar");

  /**
   * The service's jar. Boot's PropertiesLauncher adds this module's jar and Bucket4j's to it, for
   * {@code RivalsAutoConfiguration}.
   */
  static Gateway start(Workspace workspace, GatewayConfig config, Options options)
      throws IOException, InterruptedException {
    Path jar = workspace.copy(SERVICE_JAR, "sluice.jar");
    List<String> program = new ArrayList<>(Profiler.jvmOptions(options));
    program.addAll(
        List.of(
            "-Dloader.path=" + withRivalsJar(workspace, name -> name.startsWith("bucket4j"), ","),
            "-cp",
            jar.toString(),
            "org.springframework.boot.loader.launch.PropertiesLauncher",
            "--sluice.secret=" + UUID.randomUUID()));
    return launch(workspace, "gateway", jar, program, config);
  }

  /** Any version of the service's jar, with nothing added. */
  public static Gateway startJar(
      Workspace workspace, String name, Path original, GatewayConfig config, Options options)
      throws IOException, InterruptedException {
    Path jar = workspace.copy(original, name + ".jar");
    List<String> program = new ArrayList<>(Profiler.jvmOptions(options));
    program.addAll(List.of("-jar", jar.toString()));
    return launch(workspace, name, jar, program, config);
  }

  /** The service's jar under the JIT's first tier alone: slower, but steady within seconds. */
  public static Gateway startFirstTier(Workspace workspace, String name, GatewayConfig config)
      throws IOException, InterruptedException {
    Path jar = workspace.copy(SERVICE_JAR, name + ".jar");
    List<String> program =
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:CompileThresholdScaling=0.1",
            "-XX:ReservedCodeCacheSize=128m",
            "-XX:+UseSerialGC",
            "-jar",
            jar.toString());
    return launch(workspace, name, jar, program, config);
  }

  /** Runs the service's jar with {@code --check}. */
  public static void check(Workspace workspace, GatewayConfig config)
      throws IOException, InterruptedException {
    Path file = workspace.write("check.yml", config.yaml());
    Workspace.Outcome outcome =
        workspace.run(
            GatewayProcess.JAVA,
            "-jar",
            SERVICE_JAR.toString(),
            "--check",
            "--spring.config.additional-location=" + file.toUri());
    if (outcome.status() != 0) {
      throw new InvalidRunException("--check failed:\n" + outcome.output());
    }
  }

  /** {@link StockGateway}, on this JVM's libraries without Sluice's. */
  public static Gateway startStock(Workspace workspace, GatewayConfig config)
      throws IOException, InterruptedException {
    String classPath =
        withRivalsJar(workspace, name -> !name.startsWith("sluice-"), File.pathSeparator);
    List<String> program = List.of("-cp", classPath, StockGateway.class.getName());
    return launch(workspace, "stock", RIVALS_JAR, program, config);
  }

  private static Gateway launch(
      Workspace workspace, String name, Path jar, List<String> program, GatewayConfig config)
      throws IOException, InterruptedException {
    int heapMb = config.heapMb();
    Path file = workspace.write(name + ".yml", config.yaml());
    Path log = workspace.folder().resolve(name + ".log");
    int port = Ports.free();
    int managementPort = Ports.free();
    List<String> command = new ArrayList<>();
    command.add(GatewayProcess.JAVA);
    command.addAll(List.of("-Xms" + heapMb + "m", "-Xmx" + heapMb + "m"));
    command.addAll(program);
    command.addAll(
        List.of(
            "--spring.config.additional-location=" + file.toUri(),
            "--server.address=127.0.0.1",
            "--server.port=" + port,
            "--management.server.address=127.0.0.1",
            "--management.server.port=" + managementPort));
    // The stock gateway has no actuator, and so no readiness probe.
    BooleanSupplier ready =
        jar.equals(RIVALS_JAR)
            ? () -> answers(port, Route.NO_FILTER.path())
            : () -> answers(managementPort, "/actuator/health/readiness");
    ProcessHandle process = workspace.serve(log, ready, command.toArray(String[]::new));
    return new Gateway(process, port, managementPort, heapMb, jar, log);
  }

  /** Sends one request as this user, and fails unless it is admitted. */
  public void admit(Route route, String user) {
    int status = Http.to(port).get(route.path(), Traffic.USER_HEADER, user).status();
    if (status != 200) {
      throw new InvalidRunException(route.id() + ": expected 200, got " + status);
    }
  }

  /** This module's jar, and those of this JVM's libraries whose file names are wanted. */
  private static String withRivalsJar(
      Workspace workspace, Predicate<String> wanted, String separator) throws IOException {
    Stream<String> libraries =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(System.getProperty("java.class.path"))
            .filter(entry -> wanted.test(Path.of(entry).toFile().getName()));
    return Stream.concat(Stream.of(workspace.copy(RIVALS_JAR, "rivals.jar").toString()), libraries)
        .collect(joining(separator));
  }

  private static boolean answers(int port, String path) {
    try {
      return Http.to(port).get(path).status() == 200;
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }
}
