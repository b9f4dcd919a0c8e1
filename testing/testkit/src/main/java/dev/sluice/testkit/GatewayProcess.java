package dev.sluice.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.testkit.internal.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A gateway in a JVM of its own, on loopback, which can be frozen or killed as a real one is. */
public final class GatewayProcess implements AutoCloseable {
  public static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private final int port = Ports.free();
  private final int managementPort = Ports.free();
  private final Path log = TestGateway.save(new byte[0]);
  private final List<String> command = new ArrayList<>();
  private final ProcessBuilder launcher = new ProcessBuilder();
  private volatile Process process;

  /**
   * Launches it, and returns before it is {@link #ready}.
   *
   * @param program what follows {@code java}: options, and then a jar or a class
   */
  @SafeVarargs
  public GatewayProcess(List<String> program, String yaml, Map<String, String>... settings) {
    command.add(JAVA);
    command.addAll(program);
    command.addAll(
        TestGateway.arguments(
            TestGateway.save(yaml.getBytes(UTF_8)), port, managementPort, settings));
    process = launch();
  }

  /** Launches it in a folder, as an installed one is. It is told only where to listen. */
  public GatewayProcess(List<String> program, Path folder, Map<String, String> environment) {
    command.add(JAVA);
    command.addAll(program);
    launcher.directory(folder.toFile());
    launcher.environment().putAll(environment);
    launcher.environment().putAll(addresses());
    process = launch();
  }

  /** Where it listens, as environment variables. */
  public Map<String, String> addresses() {
    return Map.of(
        "SERVER_ADDRESS",
        Ports.LOOPBACK,
        "SERVER_PORT",
        String.valueOf(port),
        "MANAGEMENT_SERVER_ADDRESS",
        Ports.LOOPBACK,
        "MANAGEMENT_SERVER_PORT",
        String.valueOf(managementPort));
  }

  /** The program for a main class on this JVM's class path, tuned to start quickly. */
  public static List<String> program(Class<?> main, String heap) {
    return List.of(
        "-Xmx" + heap,
        "-XX:TieredStopAtLevel=1",
        "-XX:+ExitOnOutOfMemoryError",
        "-Dsluice.warm-up=0",
        "-cp",
        System.getProperty("java.class.path"),
        main.getName());
  }

  private Process launch() {
    try {
      Process started =
          launcher
              .command(command)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
              .start();
      Runtime.getRuntime().addShutdownHook(new Thread(started::destroyForcibly));
      return started;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until it takes traffic. */
  public GatewayProcess ready() {
    Waits.until("the gateway to start", this::isReady);
    return this;
  }

  public boolean isReady() {
    if (!process.isAlive()) {
      throw new IllegalStateException("The gateway has exited:\n" + log());
    }
    try {
      return management().get("/actuator/health/readiness").status() == 200;
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }

  public Http http() {
    return Http.to(port);
  }

  public String url() {
    return "http://" + Ports.LOOPBACK + ":" + port;
  }

  public Http management() {
    return Http.to(managementPort);
  }

  public long pid() {
    return process.pid();
  }

  public String log() {
    try {
      return Files.readString(log, ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends SIGTERM, and returns at once. */
  public void terminate() {
    process.destroy();
  }

  public void awaitExit() {
    Waits.result("the gateway to exit", process.onExit());
  }

  /** Stops the process: its connections stay open and nothing is answered. */
  public void freeze() {
    signal("STOP");
  }

  public void thaw() {
    signal("CONT");
  }

  private void signal(String name) {
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid()).start();
      if (Waits.result("SIG" + name, kill.onExit()).exitValue() != 0) {
        throw new IllegalStateException("The gateway has exited:\n" + log());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Ends it without warning. */
  public void kill() {
    process.destroyForcibly();
    awaitExit();
  }

  /** Kills it, and launches it again on the same ports. */
  public void restart() {
    kill();
    process = launch();
  }

  @Override
  public void close() {
    kill();
  }
}
