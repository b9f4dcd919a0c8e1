package dev.sluice.gateway;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.springframework.util.FileSystemUtils;

/** A real proxy that runs its files from examples/proxies, on other ports. */
final class ExampleProxy implements AutoCloseable {
  static final Path EXAMPLES = Path.of("../examples/proxies");

  private static final Pattern PORT = Pattern.compile("\\b(8000|8001|8080|9000)\\b");
  private static final Pattern ALTERNATIVE =
      Pattern.compile("# To let requests through instead, change the next line to: (.*)\n.*");

  enum Kind {
    NGINX(
        List.of(
            "nginx.conf",
            "nginx/sluice-http.conf",
            "nginx/sluice-server.conf",
            "nginx/sluice-headers.conf",
            "nginx/sluice-location.conf"),
        "nginx",
        "-e",
        "stderr",
        "-p",
        ".",
        "-c",
        "nginx.conf",
        "-g",
        "daemon off; master_process off;"),
    CADDY(List.of("Caddyfile", "sluice.caddy"), "caddy", "run"),
    TRAEFIK(
        List.of("traefik.yml", "traefik/sluice.yml", "traefik/service.yml"),
        "traefik",
        "--configFile=traefik.yml");

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> files;

    private final String program;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> arguments;

    Kind(List<String> files, String program, String... arguments) {
      this.files = files;
      this.program = program;
      this.arguments = List.of(arguments);
    }
  }

  /** What the proxy does while Sluice does not answer. */
  enum Outage {
    REFUSE,
    LET_THROUGH
  }

  final Path folder;
  final int port = Ports.free();
  private final Process process;

  ExampleProxy(Kind kind, Outage outage, int sluicePort, int servicePort) throws IOException {
    this(kind, outage, sluicePort, servicePort, UnaryOperator.identity());
  }

  /** The edit is applied to each file, as a user would add a setup of their own. */
  ExampleProxy(
      Kind kind, Outage outage, int sluicePort, int servicePort, UnaryOperator<String> edit)
      throws IOException {
    Map<String, Integer> ports =
        Map.of("8000", port, "8001", Ports.free(), "8080", sluicePort, "9000", servicePort);
    folder = Files.createTempDirectory("sluice-" + kind.program);
    for (String file : kind.files) {
      String text = edit.apply(Files.readString(EXAMPLES.resolve(file)));
      if (outage == Outage.LET_THROUGH) {
        text = ALTERNATIVE.matcher(text).replaceAll("$1");
      }
      Path copy = folder.resolve(file);
      Files.createDirectories(copy.getParent());
      Files.writeString(
          copy, PORT.matcher(text).replaceAll(found -> String.valueOf(ports.get(found.group()))));
    }
    List<String> command = new ArrayList<>(kind.arguments);
    command.add(0, find(kind.program));
    ProcessBuilder launcher =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile());
    for (String variable : List.of("XDG_CONFIG_HOME", "XDG_DATA_HOME")) {
      launcher.environment().put(variable, folder.toString());
    }
    process = launcher.start();
  }

  /** Where scripts/test has installed the program, or else its name on the PATH. */
  private static String find(String program) {
    String cache =
        requireNonNullElse(
            System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache");
    Path installed = Path.of(cache, "sluice", program, "bin", program);
    return Files.isExecutable(installed) ? installed.toString() : program;
  }

  /** Waits until a request for the path reaches the service. */
  ExampleProxy ready(String path) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(20))
        .ignoreException(UncheckedIOException.class)
        .untilAsserted(() -> assertThat(http().get(path).text()).as(this::log).contains("visit"));
    return this;
  }

  Http http() {
    return Http.to(port);
  }

  String log() {
    try {
      return Files.readString(folder.resolve("log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    FileSystemUtils.deleteRecursively(folder);
  }
}
