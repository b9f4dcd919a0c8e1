package dev.sluice.key;

import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.Reloadable;
import dev.sluice.config.SluiceProperties;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
class KeyAutoConfiguration {
  @Bean
  ClientAddresses sluiceClientAddresses(SluiceProperties properties) {
    return new ClientAddresses(trustedProxies(properties));
  }

  private static Networks trustedProxies(SluiceProperties properties) {
    return ConfigurationMistake.within(
        "sluice.trusted-proxies", () -> Networks.parse(properties.trustedProxies()));
  }

  /** These settings need a restart, but a file that would fail it is refused now. */
  @Bean
  Reloadable sluiceKeySettingsCheck() {
    return properties -> {
      trustedProxies(properties);
      Secret.check(properties);
      return () -> {};
    };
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
