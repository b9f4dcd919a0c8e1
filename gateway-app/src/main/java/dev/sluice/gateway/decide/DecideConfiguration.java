package dev.sluice.gateway.decide;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.config.SluiceProperties;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.webflux.autoconfigure.WebHttpHandlerBuilderCustomizer;
import org.springframework.cloud.gateway.config.GlobalCorsProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;

@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "sluice.mode", havingValue = "decide")
class DecideConfiguration {
  private static final Logger log = LoggerFactory.getLogger(DecideConfiguration.class);

  DecideConfiguration(
      SluiceProperties properties, GlobalCorsProperties cors, Environment environment) {
    if (ManagementPortType.get(environment) == ManagementPortType.SAME) {
      throw new ConfigurationException(
          "management.server.port: with sluice.mode: decide, the main port answers only questions."
              + " Give the admin API and the probes a port of their own.");
    }
    if (!cors.getCorsConfigurations().isEmpty()) {
      log.warn(
          "With sluice.mode: decide, the globalcors rules cannot reach the upstream's response, and"
              + " change only Sluice's answer. Set their headers in the proxy too.");
    }
    if (properties.trustedProxies().isEmpty()) {
      log.warn(
          "sluice.mode is decide, but sluice.trusted-proxies is empty. List your proxy there, or"
              + " what it says of a request and its client is ignored.");
    }
  }

  @Bean
  Admission admission() {
    return new Admission();
  }

  @Bean
  ProxyHints proxyHints(Time time) {
    return new ProxyHints(time);
  }

  /** Outside the web filters and exception handlers, so that it sees every response. */
  @Bean
  @Order(0)
  WebHttpHandlerBuilderCustomizer answers() {
    return builder ->
        builder.httpHandlerDecorator(
            handler ->
                (request, response) -> handler.handle(request, new Answer(request, response)));
  }
}
