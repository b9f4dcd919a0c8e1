package dev.sluice.internal.key;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.internal.config.Reloadable;
import dev.sluice.internal.config.SluiceProperties;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class KeyAutoConfiguration {
  @Bean
  ClientAddresses sluiceClientAddresses(SluiceProperties properties) {
    return new ClientAddresses(trustedProxies(properties));
  }

  private static Networks trustedProxies(SluiceProperties properties) {
    return ConfigurationException.within(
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
  Secret sluiceSecret(SluiceProperties properties, CoreProperties core) {
    return new Secret(properties, core);
  }

  @Bean
  ApiKeys sluiceApiKeys(SluiceProperties properties) {
    return new ApiKeys(properties.apiKeys());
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
