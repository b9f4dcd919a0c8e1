package dev.sluice.key;

import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.SluiceProperties;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class KeyAutoConfiguration {
  @Bean
  ClientAddresses sluiceClientAddresses(SluiceProperties properties) {
    return new ClientAddresses(
        ConfigurationMistake.within(
            "sluice.trusted-proxies", () -> Networks.parse(properties.trustedProxies())));
  }

  @Bean
  Secret sluiceSecret(SluiceProperties properties) {
    return new Secret(properties);
  }

  @Bean
  Callers sluiceCallers(SluiceProperties properties) {
    return new Callers(properties.credentialHeaders());
  }

  @Bean
  KeySources sluiceKeySources(ClientAddresses addresses, ListableBeanFactory beans) {
    return new KeySources(addresses, beans);
  }
}
