package dev.sluice.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.ReactorResourceFactory;
import reactor.netty.http.HttpResources;

/** A gateway in this JVM, on loopback, configured by a YAML file as a user's would be. */
public final class TestGateway implements AutoCloseable {
  private final ConfigurableApplicationContext context;
  private final Path file;
  private final int port;
  private final int managementPort;

  private TestGateway(
      ConfigurableApplicationContext context, Path file, int port, int managementPort) {
    this.context = context;
    this.file = file;
    this.port = port;
    this.managementPort = managementPort;
  }

  /** Later maps of settings win. */
  @SafeVarargs
  public static TestGateway start(
      SpringApplication application, String yaml, Map<String, String>... settings) {
    int port = Ports.free();
    int managementPort = Ports.free();
    Path file = save(yaml.getBytes(UTF_8));

    String[] arguments = arguments(file, port, managementPort, settings).toArray(String[]::new);
    // By default, the first gateway to stop would stop the event loops of all.
    ReactorResourceFactory loops = new ReactorResourceFactory();
    loops.setUseGlobalResources(false);
    loops.setLoopResources(HttpResources.get());
    loops.setConnectionProvider(HttpResources.get());
    application.addInitializers(
        context -> context.getBeanFactory().registerSingleton("reactorResourceFactory", loops));
    return new TestGateway(application.run(arguments), file, port, managementPort);
  }

  @SafeVarargs
  static List<String> arguments(
      Path file, int port, int managementPort, Map<String, String>... settings) {
    Map<String, Object> all = new LinkedHashMap<>();
    all.put("spring.config.location", file.toUri());
    all.put("server.address", "127.0.0.1");
    all.put("server.port", port);
    all.put("management.server.port", managementPort);

    for (Map<String, String> more : settings) {
      all.putAll(more);
    }
    return all.entrySet().stream().map(setting -> "--" + setting).toList();
  }

  /** Saves a configuration under a name of its own, until the JVM ends. */
  public static Path save(byte[] yaml) {
    try {
      Path file = Files.write(Files.createTempFile("sluice-", ".yml"), yaml);
      file.toFile().deleteOnExit();
      return file;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Http http() {
    return Http.to(port);
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }

  public Http management() {
    return Http.to(managementPort);
  }

  public String managementUrl() {
    return "http://127.0.0.1:" + managementPort;
  }

  public Path configuration() {
    return file;
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  public boolean hasBean(String name) {
    return context.containsBean(name);
  }

  @Override
  public void close() {
    context.close();
  }
}
