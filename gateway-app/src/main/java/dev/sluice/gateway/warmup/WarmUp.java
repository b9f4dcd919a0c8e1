package dev.sluice.gateway.warmup;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.config.SluiceProperties;
import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;

/**
 * Sends requests through an {@link IsolatedGateway} for at most {@code sluice.warm-up}, just before
 * the ports open. Loaded classes and compiled code belong to the JVM, so the real gateway gets
 * them, and nothing else.
 */
public final class WarmUp implements SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(WarmUp.class);

  private final ApplicationContext service;
  private final Class<?> application;
  private final Properties defaults;
  private volatile boolean terminated;

  /**
   * Prepares the warm-up of a service.
   *
   * @param application the class from which the service was started
   * @param defaults the settings that it has when the user gives none
   */
  public WarmUp(ApplicationContext service, Class<?> application, Properties defaults) {
    this.service = service;
    this.application = application;
    this.defaults = defaults;
  }

  @Override
  public void start() {
    SluiceProperties properties = service.getBean(SluiceProperties.class);
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    if (properties.warmUp().isZero() || compiler == null || !listenForTermination()) {
      return;
    }
    Time time = service.getBean(Time.class);
    long startMicros = time.micros();
    Pacer pacer = new Pacer(properties.warmUp(), time::micros, compiler::getTotalCompilationTime);
    log.info("Warming up for at most {} ms.", properties.warmUp().toMillis());
    try {
      long requests = sendRequests(properties.mode(), pacer);
      long millis = (time.micros() - startMicros) / Time.MILLISECOND;
      log.info("Warmed up with {} requests in {} ms.", requests, millis);
    } catch (IOException | RuntimeException failure) {
      log.warn("The warm-up has failed, so the first requests will be slower.", failure);
    }
  }

  /** Spring's own hook would wait for the whole start. Returns false if the JVM is ending. */
  private boolean listenForTermination() {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> terminated = true));
      return true;
    } catch (IllegalStateException shutdownInProgress) {
      return false;
    }
  }

  private long sendRequests(SluiceProperties.Mode mode, Pacer pacer) throws IOException {
    LoggingSystem logging = service.getBean(LoggingSystem.class);
    try (var upstream = new StubUpstream();
        var gateway = new IsolatedGateway(application, defaults, logging)) {
      int port = gateway.start(mode, upstream.port());
      try (var client = new WarmUpClient(port, mode)) {
        do {
          client.sendBatch();
          LockSupport.parkNanos(Pacer.pauseAfter(client.requests()).toNanos());
        } while (!terminated && !pacer.isDone(client.requests()));
        return client.requests();
      }
    }
  }

  @Override
  public void stop() {}

  /** Nothing of it is left once {@link #start} has returned. */
  @Override
  public boolean isRunning() {
    return false;
  }

  @Override
  public int getPhase() {
    return WebServerApplicationContext.START_STOP_LIFECYCLE_PHASE - 1;
  }
}
